"""What agents believe, as a list of single things that a person can correct."""
