from . import plots as plots
from .run.infer import infer as infer
from .run.result import Result as Result
