"""What is undecodable, unreachable or missing?"""
