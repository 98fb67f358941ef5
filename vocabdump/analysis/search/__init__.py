"""Which tokens hold this?"""
