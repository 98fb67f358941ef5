"""Readers turn files into a Vocab."""
