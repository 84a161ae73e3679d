"""What is particular to each coding agent. Nothing below this package knows one from another."""
