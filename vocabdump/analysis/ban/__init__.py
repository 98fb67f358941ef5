"""Which ids keep these characters out of a model's output?"""
