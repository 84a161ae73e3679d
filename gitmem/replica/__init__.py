"""The only writer: lock, recover, take in hand edits, commit, update the files."""
