from . import plots as plots
from .inference import infer as infer
from .result import Result as Result
from .simulate.dataset import Dataset as Dataset
from .simulate.motif import simulate_motif as simulate_motif
