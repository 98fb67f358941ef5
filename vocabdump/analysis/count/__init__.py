"""Measure a vocabulary on the user's own text."""
