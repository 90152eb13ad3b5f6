"""Compares results with references."""
