"""Pasted output, read as rows of tokens."""
