"""Simulated experiments whose networks are known."""
