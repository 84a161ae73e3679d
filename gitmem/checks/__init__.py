"""Pure checks of content: secrets, validation rules, and what a hub would refuse."""
