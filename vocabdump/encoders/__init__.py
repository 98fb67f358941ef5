"""Encoders run a vocabulary's own tokenizer."""
