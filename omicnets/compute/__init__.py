"""Devices, batching, and the numerical kernels that the methods share."""
