"""Step 1: from genes to metabolites."""
