"""`diff`: the tokens, the rules, and the questions about both."""
