from .comparison import Comparison as Comparison
from .comparison import compare as compare
from .errors import InputError as InputError
from .exporting import export as export
from .io.gene_sets import read_gene_sets as read_gene_sets
from .io.matrices import read_matrix as read_matrix
from .io.spreadsheets import write_spreadsheet as write_spreadsheet
from .io.tables import read_table as read_table
from .metrics import Scores as Scores
from .metrics import score as score
from .network import Network as Network
from .notes import Note as Note
from .notes import Progress as Progress
from .notes import listening as listening
from .timecourse import TimeCourse as TimeCourse
from .timecourse import load_time_course as load_time_course

__version__: str
