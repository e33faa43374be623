"""The table of edges, its accuracy, and its other formats."""
