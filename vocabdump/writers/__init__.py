"""Writers turn tokens into files."""
