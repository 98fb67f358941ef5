"""The rules of each format. They are read only when they are needed, so a dump pays nothing."""
