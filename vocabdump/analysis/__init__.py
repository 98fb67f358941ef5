"""Questions about a vocabulary: a Vocab goes in, a result object comes out."""
