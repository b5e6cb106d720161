"""What a run makes of known links: some are kept from training, to train a corrector, and are counted afterwards."""

import copy
import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pyro_embedalign.aligner.base import BaseAligner
from pyro_embedalign.config.components import component
from pyro_embedalign.config.schema import Config
from pyro_embedalign.corrector.network import FREQUENT, Reader
from pyro_embedalign.corrector.settings import ConvCorrector
from pyro_embedalign.counts.links import ONE, Links
from pyro_embedalign.hints.known_links import hints_without, known_pairs
from pyro_embedalign.links.formats import Gold
from pyro_embedalign.text.batches import pair_batches
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.vocabulary import Vocabularies

log = logging.getLogger(__name__)

FEWEST = 8  # distinct pairs that a corrector can be judged on
LONGEST = 150  # tokens a side
_UNRELATED = 0.85  # of the AER that the links of other pairs get
_SMALL = 20_000  # pairs. For more, one network corrects, and not each fold's too.
_EXPECTED = "expected AER, by cross-validation on %d known pairs: %.1f with the corrector and %.1f without, so it %s"
_MISMATCH = (
    "the corrector stands aside, and the model learns nothing from %d known pairs: its AER on them is %.0f, "
    "and chance gives %.0f; check that the links are on the right lines, count from 0 and have the L1 index first"
)


class Lesson:
    """The known pairs that the corrector learns from, in `gold`, and the `text` to train on, which lacks their links.

    An aligner that had seen their links would get them all right, and leave the corrector nothing to learn.
    """

    def __init__(self, config: Config, bitext: Bitext, is_guessing: bool = False, is_quiet: bool = False) -> None:
        """A model that `is_guessing` for want of text needs the links more than a corrector does."""
        self.text, self.gold, self.seed = bitext, dict[int, Gold](), config.seed
        known, copies = known_pairs(bitext), dict[tuple, list[int]]()
        if not config.corrector or config.directions != "both" or is_guessing:
            if len(known) >= FEWEST and not is_quiet:
                log.info(
                    "the known links steer training; a corrector needs corrector=conv, both directions and more text"
                )
            return
        self.settings = component("corrector", config.corrector, ConvCorrector)
        for k in known:
            x, y = tuple(bitext.l1.ids(k)), tuple(bitext.l2.ids(k))
            if x and y and known[k].sure and max(len(x), len(y)) <= LONGEST:
                copies.setdefault((x, y), []).append(k)
        groups = list(copies.values())
        chosen = [groups[k] for k in np.random.default_rng(config.seed).permutation(len(groups))[: self.settings.pairs]]
        if len(chosen) >= FEWEST:
            self.gold = {group[0]: known[group[0]] for group in chosen}
            withheld = {k for group in chosen for k in group}
            self.text = replace(bitext, hints=hints_without(bitext, lambda k: k in withheld))
        elif known and not is_quiet:
            log.info(
                "the known links steer training; %d or more pairs with sure links would train a corrector too", FEWEST
            )

    def teach(self, aligner: BaseAligner) -> None:
        """Gives a trained `aligner` a new corrector if `gold` trains one that helps, and adds `gold` to its counts."""
        from pyro_embedalign.corrector import learning  # --counts-only needs torch for this alone
        from pyro_embedalign.corrector.network import Corrector

        frequent = [side.words[:FREQUENT] for side in (aligner.vocabularies.l1, aligner.vocabularies.l2)]
        read, beliefs = Reader(self.text, aligner.vocabularies, frequent), aligner._planes(self.text, list(self.gold))
        examples = [learning.Example(read(k, beliefs[k]), gold) for k, gold in self.gold.items()]
        scores = [example.inputs.planes[0] for example in examples]
        without, chance = learning.aer_of(examples, scores), learning.aer_of(examples, scores[1:] + scores[:1])
        if without > _UNRELATED * chance:
            log.warning(_MISMATCH, len(examples), without, chance)
            return
        # An earlier corrector may have learned from these very pairs, so more pairs than it had need not beat it.
        if (earlier := aligner._corrector) and earlier.pairs >= len(examples):
            corrected = earlier.reading(self.text, aligner.vocabularies)
            without = learning.aer_of(examples, [corrected(np.array([k]), beliefs[k][None])[0] for k in self.gold])
        with learning.seeded(self.seed):
            folds = learning.cross_validate(examples, self.settings)
            if helps := folds.aer < without:
                members = [learning.fit(examples, self.settings), *(folds.members if len(self.text) <= _SMALL else [])]
                aligner._corrector = Corrector(members, frequent, folds.slope, folds.offset, len(examples))
        verdict = "is used" if helps else "stands aside" + (" for the model's earlier one" if earlier else "")
        log.info(_EXPECTED, len(examples), folds.aer, without, verdict)
        if helps and aligner.config.decode.method != "posterior":
            log.warning("the corrector changes the links of --method posterior alone")
        _count(aligner, self.text, self.gold)


def taught(aligner: BaseAligner, bitext: Bitext) -> BaseAligner:
    """A copy of a trained `aligner` that has learned from the known links of `bitext`, with no further training."""
    from pyro_embedalign.system.devices import isolated

    pupil = copy.copy(aligner)
    pupil.counts = copy.deepcopy(aligner.counts)
    if not hasattr(pupil, "vocabularies"):  # an encoder alone has met no text
        pupil.vocabularies = Vocabularies.from_bitext(bitext, bitext.complete, aligner.config.max_vocabulary)
    known, complete = known_pairs(bitext), bitext.complete
    lesson = Lesson(aligner.config, bitext, is_quiet=True)
    if lesson.gold:
        with isolated():
            lesson.teach(pupil)
    _count(pupil, bitext, {k: gold for k, gold in known.items() if gold.sure and complete[k] and k not in lesson.gold})
    return pupil


def _count(aligner: BaseAligner, text: Bitext, gold: Mapping[int, Gold]) -> None:
    if not (aligner.counts and gold):
        return
    bitext = replace(aligner.vocabularies.encode(text), hints=())
    read = aligner.counts.read(bitext)
    for batch in pair_batches(bitext, np.array(list(gold)), 128):
        places = [(b, i, j, ONE) for b, k in enumerate(batch.tolist()) for i, j in sorted(gold[k].sure)]
        aligner.counts.relink(read, batch, Links(*np.array(places, np.int32).reshape(-1, 4).T.copy()))
