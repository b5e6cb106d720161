"""A word aligner and in-context word embedder: EmbedAlign as a Pyro program."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

# It prepares for forks, and a caller may fork before using anything else of ours.
from pyro_embedalign.ops import processes as _processes  # noqa: F401

if TYPE_CHECKING:
    from pyro_embedalign.aligner.counted import CountAligner
    from pyro_embedalign.aligner.loading import load
    from pyro_embedalign.aligner.neural import Aligner
    from pyro_embedalign.aligner.untrained import EncoderAligner, from_encoder
    from pyro_embedalign.alignment.dictionary import lexicon
    from pyro_embedalign.alignment.links import read_links
    from pyro_embedalign.alignment.result import Alignment
    from pyro_embedalign.alignment.scores import score
    from pyro_embedalign.alignment.symmetrize import symmetrize
    from pyro_embedalign.api import align, train
    from pyro_embedalign.errors import InputError
    from pyro_embedalign.evaluation.tasks import evaluate
    from pyro_embedalign.labels.projection import Span, project
    from pyro_embedalign.markup.projection import project_markup
    from pyro_embedalign.markup.segments import strip_markup
    from pyro_embedalign.meaning.senses import Senses, find_senses
    from pyro_embedalign.meaning.types import Embedding, WordTypes
    from pyro_embedalign.review.session import Review
    from pyro_embedalign.text.formats import read_pairs

__version__ = "0.1.0"
__all__ = [
    "Aligner",
    "Alignment",
    "CountAligner",
    "Embedding",
    "EncoderAligner",
    "InputError",
    "Review",
    "Senses",
    "Span",
    "WordTypes",
    "align",
    "evaluate",
    "find_senses",
    "from_encoder",
    "lexicon",
    "load",
    "project",
    "project_markup",
    "read_links",
    "read_pairs",
    "score",
    "strip_markup",
    "symmetrize",
    "train",
]

# Names are imported on first use, so that a command that needs no torch starts at once.
_MODULES = {
    "Aligner": "aligner.neural",
    "Alignment": "alignment.result",
    "CountAligner": "aligner.counted",
    "Embedding": "meaning.types",
    "EncoderAligner": "aligner.untrained",
    "WordTypes": "meaning.types",
    "align": "api",
    "evaluate": "evaluation.tasks",
    "find_senses": "meaning.senses",
    "from_encoder": "aligner.untrained",
    "InputError": "errors",
    "lexicon": "alignment.dictionary",
    "load": "aligner.loading",
    "project": "labels.projection",
    "project_markup": "markup.projection",
    "read_links": "alignment.links",
    "read_pairs": "text.formats",
    "Review": "review.session",
    "score": "alignment.scores",
    "Senses": "meaning.senses",
    "Span": "labels.projection",
    "strip_markup": "markup.segments",
    "symmetrize": "alignment.symmetrize",
    "train": "api",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
