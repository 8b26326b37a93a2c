# The one list of public names. Type checkers and editors read it as it stands; the package loads
# each name from it on first use; and the catalogue names each selector after its module.
# ruff: isort: skip_file

from featsieve.selectors.sieve import Sieve as Sieve
from featsieve.selectors.all_relevant import AllRelevant as AllRelevant
from featsieve.selectors.rmfs import RMFS as RMFS
from featsieve.selectors.su_p import SUP as SUP
from featsieve.selectors.cca_reduct import CCAReduct as CCAReduct
from featsieve.selectors.reduct import RoughSetReduct as RoughSetReduct
from featsieve.selectors.ig import InfoGain as InfoGain
from featsieve.selectors.su import SymmetricUncertainty as SymmetricUncertainty
from featsieve.selectors.fcbf import FCBF as FCBF
from featsieve.selectors.cfs import CFS as CFS
from featsieve.selectors.mrmr import MRMR as MRMR
from featsieve.selectors.cmim import CMIM as CMIM
from featsieve.selectors.jmi import JMI as JMI
from featsieve.selectors.relieff import ReliefF as ReliefF

from featsieve.selectors.transformers.discretizer import MDLDiscretizer as MDLDiscretizer
from featsieve.selectors.transformers.fusion import CCAFusion as CCAFusion

from featsieve.errors import FeatsieveError as FeatsieveError
from featsieve.errors import FeatsieveWarning as FeatsieveWarning
from featsieve.errors import InputError as InputError
from featsieve.errors import LimitError as LimitError
from featsieve.errors import OptionError as OptionError
from featsieve.comparison import Comparison as Comparison
from featsieve.comparison import compare as compare
from featsieve.io import read_table as read_table
from featsieve.saved.selection import SavedSelection as SavedSelection
from featsieve.saved.selection import load_selection as load_selection
from featsieve.saved.selection import save_selection as save_selection

from featsieve import plot as plot

__version__: str
