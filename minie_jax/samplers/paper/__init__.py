"""The paper's moves, which draw the trajectories with the network."""
