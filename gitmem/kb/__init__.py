"""The facade. A caller's access is checked here, once, for every interface."""
