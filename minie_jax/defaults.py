"""Defaults that the command and the Python call share. Light to import, so that --help is quick."""

CHAINS = 8
MAX_GENES = 2_000
CELLS_A_TIME = 100
TIMES = 11
TIMESCALE = 75.0
DYNAMIC_GENES = 500
JOB_CPUS, JOB_GIGABYTES, JOB_MINUTES = 4, 16, 240
MIN_GENES, MIN_CELLS, DEVIATIONS, MITO_DEVIATIONS = 200, 10, 2.0, 1.5  # the paper's
DOUBLET_SCORE = 0.2
PD_CELLS = 2_100
