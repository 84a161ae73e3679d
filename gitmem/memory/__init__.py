"""Features that keep memory tidy. Each is a pure plan that yields one change set."""
