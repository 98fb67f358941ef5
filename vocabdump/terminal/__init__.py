"""Text for a terminal: width, colour, tables and wrapping."""
