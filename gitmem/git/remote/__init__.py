"""Moving objects between repositories: as a client by folder, SSH or HTTP, and as a hub."""
