"""A SOURCE (a path, a Hub id or a live object) as files."""
