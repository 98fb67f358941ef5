"""What changed between two vocabularies?"""
