"""Results as text for people. Each function returns lines that are safe to show on a terminal."""
