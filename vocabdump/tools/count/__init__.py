"""`count`, and its result."""
