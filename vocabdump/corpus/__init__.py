"""The user's own texts and data sets, which are not a SOURCE."""
