"""The side tools, each whole in its folder. Nothing else in the package needs them."""
