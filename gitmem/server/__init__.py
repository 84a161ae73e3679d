"""The HTTP API, the git hub and the dashboard, as thin layers over the facade."""
