"""Scales, networks, losses, speech engines and shipped weights. Nothing here knows a stage."""
