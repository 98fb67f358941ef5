"""The twelve commands. Each parses its options, calls the library and writes the result."""
