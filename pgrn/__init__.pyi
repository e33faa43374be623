from . import plots as plots
from .inference import infer as infer
from .result import Result as Result
