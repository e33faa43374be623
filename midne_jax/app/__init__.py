"""The explorer. It calls only the public functions of `midne_jax` and `omicnets`."""
