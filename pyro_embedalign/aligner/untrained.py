"""Links from a pretrained encoder, with no training."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pyro_embedalign.aligner.base import BaseAligner
from pyro_embedalign.aligner.decoding import Beliefs, Source
from pyro_embedalign.aligner.scoring import Scorer
from pyro_embedalign.config.schema import Config
from pyro_embedalign.config.settings import untrained_config
from pyro_embedalign.pretrained import DEFAULT_ENCODER
from pyro_embedalign.pretrained.evidence import EncoderEvidence, Reading
from pyro_embedalign.system.devices import available_threads
from pyro_embedalign.system.processes import GLOBAL_STATE
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.lines import PathLike


def from_encoder(
    name: PathLike = DEFAULT_ENCODER, device: str = "auto", *, settings: Sequence[str] = ()
) -> "EncoderAligner":
    """`name` is a multilingual Hugging Face encoder, or its folder. `settings` are as for `--set`."""
    with GLOBAL_STATE.taken():  # Hydra composes one config at a time
        config = untrained_config(name, settings, device)
    return EncoderAligner(config)


class EncoderAligner(BaseAligner):
    """What `from_encoder` returns. It aligns as an `Aligner` does, and has nothing to save."""

    def __init__(self, config: Config) -> None:
        self.config, self._evidence = config, EncoderEvidence(config, config.device)
        self._evidence.encoder.loaded()  # a wrong name is found now

    def _reader(self, bitext: Bitext) -> tuple[Source, Scorer]:
        assert self._evidence
        reading, threads = self._evidence.reading(bitext, self.config.threads), available_threads(self.config.threads)
        source = Source(partial(_beliefs, reading), threads, is_compiled=True, prepare=reading.prepare)
        return source, Scorer(self.config, share=1.0)


def _beliefs(reading: Reading, pairs: np.ndarray, precise: bool) -> Beliefs:
    opinion = reading.opinion(pairs)
    return Beliefs(opinion.marginals, lambda: [table.argmax(-1) for table in opinion.marginals], opinion)
