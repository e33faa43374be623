from . import plots as plots
from .inference import infer as infer
from .result import Result as Result
from .simulate.curated import simulate_curated as simulate_curated
from .simulate.dataset import Dataset as Dataset
from .simulate.lac import simulate_lac as simulate_lac
from .simulate.motif import simulate_motif as simulate_motif
