"""Reading, writing, moving and deleting pages."""
