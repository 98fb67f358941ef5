"""Chat templates, and how they are run."""
