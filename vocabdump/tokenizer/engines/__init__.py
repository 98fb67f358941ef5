"""The libraries that run rules."""
