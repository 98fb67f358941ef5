"""What do the flags of the added tokens do, and are they right?"""
