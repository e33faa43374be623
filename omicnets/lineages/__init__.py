"""Where a population of cells splits, and which cells go which way."""
