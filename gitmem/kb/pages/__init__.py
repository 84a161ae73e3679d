"""Reading and writing pages, and their past."""
