"""`gitmem doctor`: finding what is wrong with a base, and repairing what is safe to."""
