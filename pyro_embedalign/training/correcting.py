"""Learning from known links: some pairs are held out from training to train a corrector, and are counted afterwards."""

import copy
import logging
from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pyro_embedalign.aligner import Aligner
from pyro_embedalign.config.components import component
from pyro_embedalign.config.schema import Config
from pyro_embedalign.corrector.settings import ConvCorrector
from pyro_embedalign.counts.links import ONE, Links
from pyro_embedalign.decoding.decoder import Decoder
from pyro_embedalign.errors import InputError
from pyro_embedalign.hints.known_links import KnownLinks, hints_without, known_pairs
from pyro_embedalign.links.files import Gold
from pyro_embedalign.text.batches import pair_batches
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sides import is_swapped, swapped
from pyro_embedalign.text.vocabulary import Vocabularies

log = logging.getLogger(__name__)

FEWEST = 8  # distinct pairs that a corrector can be judged on
LONGEST = 150  # tokens a side
_UNRELATED = 0.85  # of the AER that the links of other pairs get
_PLAUSIBLE_AER = 30  # where all pairs have much the same links, right ones are no better than chance either
_SMALL = 20_000  # pairs. For more, one network corrects, and not each fold's too.
_EXPECTED = "expected AER, by cross-validation on %d known pairs: %.1f with the corrector and %.1f without, so it %s"
_MISMATCH = (
    "the links of {} known pairs fit them no better than chance: the model's AER on them is {:.0f}, and chance "
    "gives {:.0f}; check that the links are on the right lines, count from 0 and have the L1 index first"
)


class _UnrelatedLinks(InputError):
    """Known links that seem to belong to other pairs."""


class HeldOutPairs:
    """The known pairs that a corrector learns from, in `gold`, and the `text` to train on, which lacks their links.

    An aligner that had seen their links would get them all right, and leave the corrector nothing to learn.
    """

    def __init__(self, config: Config, bitext: Bitext, has_too_little_text: bool = False, quiet: bool = False) -> None:
        """A model that `has_too_little_text` needs the links more than a corrector does."""
        self.text, self.gold = bitext, dict[int, Gold]()
        known = known_pairs(bitext)
        if not config.corrector or config.directions != "both" or has_too_little_text:
            if len(known) >= FEWEST and not quiet:
                log.info(
                    "the known links steer training; a corrector needs corrector=conv, both directions and more text"
                )
            return
        groups = _identical_pairs(bitext, known)
        limit = component("corrector", config.corrector, ConvCorrector).pairs
        chosen = [groups[k] for k in np.random.default_rng(config.seed).permutation(len(groups))[:limit]]
        if len(chosen) >= FEWEST:
            self.gold = {group[0]: known[group[0]] for group in chosen}
            held_out = {k for group in chosen for k in group}
            self.text = replace(bitext, hints=hints_without(bitext, lambda k: k in held_out))
        elif known and not quiet:
            log.info(
                "the known links steer training; %d or more pairs with sure links would train a corrector too", FEWEST
            )


def add_corrector(aligner: Aligner, held_out: HeldOutPairs, start: Aligner | None) -> None:
    """For an `aligner` that has just trained. The corrector of the model that it started from stays, unless beaten."""
    if start and start.corrector:
        if _corrector_inputs(start) == _corrector_inputs(aligner):
            aligner.corrector = start.corrector
        else:
            log.warning("the earlier model's corrector does not fit these settings, and is dropped")
    if held_out.gold:
        _learn_from(aligner, held_out)


def learn_known_links(trained: Aligner, bitext: Bitext) -> Aligner:
    """A copy of an aligner, whose corrector and counts have learned from the known links of `bitext`."""
    aligner = replace(trained, counts=copy.deepcopy(trained.counts))
    is_complete = bitext.complete
    if aligner.is_trained and is_swapped(bitext, aligner.vocabularies):
        known = KnownLinks({k: gold.flipped() for k, gold in known_pairs(bitext).items()})
        other_hints = tuple(hint for hint in bitext.hints if not isinstance(hint, KnownLinks))
        bitext = swapped(replace(bitext, hints=other_hints)).with_hints(known)
    if not aligner.is_trained:  # an encoder alone has met no text
        aligner.vocabularies = Vocabularies.from_bitext(bitext, is_complete, aligner.config.max_vocabulary)
    held_out = HeldOutPairs(aligner.config, bitext, quiet=True)
    if held_out.gold:
        try:
            _learn_from(aligner, held_out)
        except _UnrelatedLinks as error:  # a review must go on, so that its links can be put right
            log.warning("the corrector stands aside, and the model learns nothing, since %s", error)
    rest = {k: gold for k, gold in known_pairs(bitext).items() if k not in held_out.gold}
    _count_links(aligner, bitext, {k: gold for k, gold in rest.items() if gold.sure and is_complete[k]})
    return aligner


def _learn_from(aligner: Aligner, held_out: HeldOutPairs) -> None:
    """Gives `aligner` a new corrector if the pairs train one that helps, and adds their links to its counts."""
    from pyro_embedalign.corrector import learning  # --counts-only needs torch for this alone
    from pyro_embedalign.corrector.network import FREQUENT, Corrector, Features
    from pyro_embedalign.system.devices import seeded

    text, gold, earlier = held_out.text, held_out.gold, aligner.corrector
    planes = _planes(aligner, text, np.array(list(gold)))
    frequent = [side.words[:FREQUENT] for side in (aligner.l1, aligner.l2)]
    features = Features(text, aligner.vocabularies, frequent)
    examples = [learning.Example(features(k, planes[k]), links) for k, links in gold.items()]

    scores = [example.inputs.planes[0] for example in examples]
    aer_without = learning.aer_of(examples, scores)
    aer_by_chance = learning.aer_of(examples, scores[1:] + scores[:1])
    if aer_without > max(_PLAUSIBLE_AER, _UNRELATED * aer_by_chance):
        raise _UnrelatedLinks(_MISMATCH.format(len(examples), aer_without, aer_by_chance))
    # An earlier corrector may have learned from these very pairs, so more pairs than it had need not beat it.
    if earlier and earlier.pairs >= len(examples):
        correct = earlier.scorer(text, aligner.vocabularies)
        aer_without = learning.aer_of(examples, [correct(np.array([k]), planes[k][None])[0] for k in gold])

    settings = component("corrector", aligner.config.corrector, ConvCorrector)
    with seeded(aligner.config.seed, threads=1):  # as fast for so small a network, and the same whatever the cores
        folds = learning.cross_validate(examples, settings)
        if helps := folds.aer < aer_without:
            members = [learning.fit(examples, settings), *(folds.members if len(text) <= _SMALL else [])]
            aligner.corrector = Corrector(members, frequent, folds.slope, folds.offset, len(examples))
    verdict = "is used" if helps else "stands aside" + (" for the model's earlier one" if earlier else "")
    log.info(_EXPECTED, len(examples), folds.aer, aer_without, verdict)
    if helps and aligner.config.decode.method != "posterior":
        log.warning("the corrector changes the links of --method posterior alone")
    _count_links(aligner, text, gold)


def _identical_pairs(bitext: Bitext, known: Mapping[int, Gold]) -> list[list[int]]:
    """The known pairs that a corrector can learn from, grouped with their copies."""
    groups: dict[tuple, list[int]] = {}
    for k, gold in known.items():
        x, y = tuple(bitext.l1.ids(k)), tuple(bitext.l2.ids(k))
        if x and y and gold.sure and max(len(x), len(y)) <= LONGEST:
            groups.setdefault((x, y), []).append(k)
    return list(groups.values())


def _planes(aligner: Aligner, bitext: Bitext, pairs: np.ndarray) -> dict[int, np.ndarray]:
    """What a corrector is given of each of `pairs`."""
    batches = Decoder(aligner, bitext).map(
        lambda batch, probabilities: (batch, probabilities.corrector_inputs()), pairs
    )
    return {k: planes for batch, stack in batches for k, planes in zip(batch.tolist(), stack, strict=True)}


def _corrector_inputs(aligner: Aligner) -> tuple[bool, str, bool]:
    """What the planes depend on."""
    return aligner.config.counts_only, aligner.config.directions, bool(aligner.encoder and aligner.encoder.is_used)


def _count_links(aligner: Aligner, text: Bitext, gold: Mapping[int, Gold]) -> None:
    if not (aligner.counts and gold):
        return
    bitext = replace(aligner.vocabularies.encode(text), hints=())
    read = aligner.counts.read(bitext)
    for batch in pair_batches(bitext, np.array(list(gold)), 128):
        places = [(b, i, j, ONE) for b, k in enumerate(batch.tolist()) for i, j in sorted(gold[k].sure)]
        aligner.counts.relink(read, batch, Links(*np.array(places, np.int32).reshape(-1, 4).T.copy()))
