"""Readers for the files that users bring, and whole-or-nothing writers for results."""
