"""Pasted output, read as ids, keys or bytes."""
