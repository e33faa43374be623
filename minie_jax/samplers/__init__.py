"""MCMC moves. Each is a pure function of a key and arrays; the driver owns jit, scan and vmap."""
