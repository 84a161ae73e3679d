"""`gitmem check`: validating files as they are saved or staged."""
