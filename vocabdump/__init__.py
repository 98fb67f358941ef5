"""Show what is really in a language model's vocabulary: every token's exact bytes and text."""

import lazy_loader

__version__ = "0.3.0"

# The public names are listed in __init__.pyi. Each is imported at its first use, so that a command
# loads only what it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
