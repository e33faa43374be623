"""Defaults that the command and the Python call share. Light to import, so that --help is quick."""

CHAINS = 8
MAX_GENES = 2_000
CELLS_A_TIME = 100
TIMES = 11
TIMESCALE = 75.0
DYNAMIC_GENES = 500
JOB_CPUS, JOB_GIGABYTES, JOB_MINUTES = 4, 16, 240
MIN_GENES, MIN_CELLS = 200, 10
DEVIATIONS = {"default": 1.5, "paper": 2.0}
MITO_DEVIATIONS = {"default": 5.0, "paper": 1.5}
DOUBLET_SCORE = 0.2
PD_CELLS = 2_100
