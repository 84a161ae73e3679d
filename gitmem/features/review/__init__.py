"""`review`: what deserves a person's minute, and settling it."""
