"""Runs over many interviews: the output folder, what is left to do in it, and the workers that do it."""
