"""Pure three-way merges, from lines up to whole trees."""
