"""Bytes and text: spellings, UTF-8 classes, display and scripts."""
