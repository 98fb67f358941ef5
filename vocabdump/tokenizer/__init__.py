"""All that runs a model's rules: how text becomes ids. Reading a vocabulary needs none of it."""
