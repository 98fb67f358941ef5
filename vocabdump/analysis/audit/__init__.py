"""`audit`, and the lists that it gives."""
