"""The multiplex network, and the random walk with restart over it."""
