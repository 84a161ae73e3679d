"""The watcher: takes in hand edits, keeps the index current, syncs and runs jobs."""
