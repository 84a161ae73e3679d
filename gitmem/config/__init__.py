"""Settings: what exists, and where each value comes from."""
