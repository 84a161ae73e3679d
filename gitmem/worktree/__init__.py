"""The folder on disk, and what each file in it was last seen to hold."""
