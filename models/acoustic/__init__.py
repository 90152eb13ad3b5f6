"""Measures of the voice, and the optional model that reads severity from them."""
