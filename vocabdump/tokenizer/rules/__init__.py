"""A vocabulary's rules in one form, built from what its files say."""
