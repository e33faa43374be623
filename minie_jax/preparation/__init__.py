"""From a study as it comes to the genes and cells to model."""
