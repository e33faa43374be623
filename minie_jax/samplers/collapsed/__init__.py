"""The default sampler's moves, which integrate each target's trajectory out."""
