# The one list of public names. Type checkers and editors read it as it stands, and the package
# loads each name from it on first use. A selection method also needs a name in catalog.py.
# ruff: isort: skip_file

from .selectors.sieve import Sieve as Sieve
from .selectors.all_relevant import AllRelevant as AllRelevant
from .selectors.prune import Prune as Prune
from .selectors.rmfs import RMFS as RMFS
from .selectors.su_p import SUP as SUP
from .selectors.cca_reduct import CCAReduct as CCAReduct
from .selectors.reduct import RoughSetReduct as RoughSetReduct
from .selectors.ig import InfoGain as InfoGain
from .selectors.su import SymmetricUncertainty as SymmetricUncertainty
from .selectors.fcbf import FCBF as FCBF
from .selectors.cfs import CFS as CFS
from .selectors.mrmr import MRMR as MRMR
from .selectors.cmim import CMIM as CMIM
from .selectors.jmi import JMI as JMI
from .selectors.relieff import ReliefF as ReliefF

from .selectors.transformers.discretizer import MDLDiscretizer as MDLDiscretizer
from .selectors.transformers.fusion import CCAFusion as CCAFusion

from .errors import FeatsieveError as FeatsieveError
from .errors import FeatsieveWarning as FeatsieveWarning
from .errors import InputError as InputError
from .errors import LimitError as LimitError
from .errors import OptionError as OptionError
from .comparison import Comparison as Comparison
from .comparison import compare as compare
from .comparison.sieve_cv import SieveCV as SieveCV
from .io import read_table as read_table
from .saved.selection import SavedSelection as SavedSelection
from .saved.selection import load_selection as load_selection
from .saved.selection import save_selection as save_selection

from . import plot as plot

__version__: str
