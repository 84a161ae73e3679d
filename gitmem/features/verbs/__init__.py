"""`remember` and `forget`: storing and withdrawing memory with no path or title to think of."""
