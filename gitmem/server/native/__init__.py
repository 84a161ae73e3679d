"""gitmem's own routes: what the command line does, over HTTP."""
