from .errors import InputError as InputError
from .io.gene_sets import read_gene_sets as read_gene_sets
from .io.matrices import read_matrix as read_matrix
from .io.spreadsheets import write_spreadsheet as write_spreadsheet
from .io.tables import read_table as read_table
from .network.comparison import Comparison as Comparison
from .network.comparison import compare as compare
from .network.exporting import export as export
from .network.metrics import Scores as Scores
from .network.metrics import score as score
from .network.table import Network as Network
from .runs.notes import Note as Note
from .runs.notes import Progress as Progress
from .runs.notes import listening as listening
from .timecourse.course import TimeCourse as TimeCourse
from .timecourse.loading import load_time_course as load_time_course

__version__: str
