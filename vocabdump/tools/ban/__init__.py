"""`ban`: the ids that keep some characters out of a model's output."""
