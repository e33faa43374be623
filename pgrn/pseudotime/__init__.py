"""Putting cells in order. Each method gives cells by branches, with NaN off the branch."""
