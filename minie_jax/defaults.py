"""Defaults that the command and the Python call share. Light to import, so that --help is quick."""

CHAINS = 8
MAX_GENES = 2_000
CELLS_A_TIME = 100
TIMES = 11
TIMESCALE = 75.0
