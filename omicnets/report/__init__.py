"""Figures of networks, and the self-contained page that shows a run."""
