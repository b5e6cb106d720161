from .aligner import Aligner as Aligner
from .aligner import load as load
from .api import align as align
from .api import build as build
from .api import from_encoder as from_encoder
from .api import train as train
from .embeddings.results import Embedding as Embedding
from .embeddings.results import WordTypes as WordTypes
from .embeddings.senses import Senses as Senses
from .embeddings.senses import find_senses as find_senses
from .errors import InputError as InputError
from .evaluation.tasks import evaluate as evaluate
from .formats import read_pairs as read_pairs
from .links.alignment import Alignment as Alignment
from .links.files import read_links as read_links
from .links.scores import score as score
from .links.symmetrize import symmetrize as symmetrize
from .tools.labels.projection import Span as Span
from .tools.labels.projection import project as project
from .tools.lexicon import lexicon as lexicon
from .tools.markup.projection import project_markup as project_markup
from .tools.markup.projection import strip_markup as strip_markup
from .tools.pairing.documents import Group as Group
from .tools.pairing.documents import pair as pair
from .tools.review.session import Review as Review

__version__: str
