"""The embedding rows of a model, from safetensors and GGUF. No other tensor is read."""
