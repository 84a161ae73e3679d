"""Sources, mounts, proposals and tokens."""
