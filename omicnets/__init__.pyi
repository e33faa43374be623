from .errors import InputError as InputError
from .metrics import Scores as Scores
from .metrics import score as score
from .network import Network as Network
from .timecourse import TimeCourse as TimeCourse
from .timecourse import load_time_course as load_time_course

__version__: str
