"""Memory that keeps itself: the inbox, journal, lessons, facts, plans and their schedule."""
