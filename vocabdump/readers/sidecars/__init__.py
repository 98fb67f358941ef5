"""The files beside a vocabulary: parse each one, choose among them, and merge them."""
