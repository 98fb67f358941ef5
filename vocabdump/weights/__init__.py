"""The weights of a model: the headers of its tensors, and the embeddings."""
