"""Notes: writing them, filing them under `knowledge/`, and sweeping what was filed."""
