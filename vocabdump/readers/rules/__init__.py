"""The rules of each format. They are read only when something needs them, so a dump pays nothing."""
