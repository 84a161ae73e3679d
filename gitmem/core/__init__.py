"""What every feature stands on: the open base, the caller, and the one way to read and write."""
