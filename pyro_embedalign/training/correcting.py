"""What the corrector learns from a text: an encoder's links on its sample, and known links."""

import copy
import logging
from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from pyro_embedalign.aligner import Aligner
from pyro_embedalign.config.components import component
from pyro_embedalign.config.schema import Config
from pyro_embedalign.corrector.graph import Cells, Graph, split
from pyro_embedalign.corrector.model import Corrector, shipped
from pyro_embedalign.corrector.settings import ConvCorrector
from pyro_embedalign.counts.links import ONE, Links
from pyro_embedalign.decoding.decoder import Decoder
from pyro_embedalign.errors import InputError, require
from pyro_embedalign.hints.known_links import KnownLinks, excerpt, hints_without, known_pairs
from pyro_embedalign.links.files import Gold
from pyro_embedalign.links.probabilities import LinkProbabilities
from pyro_embedalign.links.scores import score
from pyro_embedalign.text.batches import pair_batches
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.text.sides import is_swapped, swapped
from pyro_embedalign.text.vocabulary import Vocabularies
from pyro_embedalign.training.schedules import trainable

log = logging.getLogger(__name__)

FEWEST = 8  # distinct pairs that a corrector can be judged on
LONGEST = 150  # tokens a side
_UNRELATED = 0.85  # of the AER that the links of other pairs get
_PLAUSIBLE_AER = 30  # where all pairs have much the same links, right ones are no better than chance either
_FREQUENT = 80  # words of each language that get a vector: those that annotators have conventions for
_TAUGHT_PAIRS, _TAUGHT_EPOCHS, _TAUGHT_RATE = 5_000, 6, 4e-3
_REHEARSED = 3  # one taught pair in this many is also learned as it was read
_UNLIKELY = 0.01  # a lower score of a teacher counts as 0
_EXPECTED = (
    "expected AER, by cross-validation on %d known pairs: %.1f if the corrector learns them and %.1f if not, so %s"
)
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
                    "the known links steer training; to learn them, the corrector needs both directions and more text"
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
                "the known links steer training; %d or more pairs with sure links would train the corrector too", FEWEST
            )


def first_corrector(config: Config) -> Corrector | None:
    """The shipped one, for a model that has what it reads."""
    return shipped() if config.corrector and config.counts and config.directions == "both" else None


def train_corrector(aligner: Aligner, held_out: HeldOutPairs, start: Aligner | None) -> None:
    """For an `aligner` that has just trained. What the model that it started from had learned stays, unless beaten."""
    if start and start.corrector and start.corrector.pairs and aligner.config.corrector:
        if _corrector_inputs(start) == _corrector_inputs(aligner):
            aligner.corrector = start.corrector
        else:
            require(
                bool(held_out.gold),
                "what the earlier model's corrector learned from known links does not fit these settings; "
                "give the known links again, or --set corrector=none",
            )
    if isinstance(aligner.corrector, Corrector) and not aligner.corrector.pairs:
        aligner.corrector = _taught_by_encoder(aligner, aligner.corrector, held_out.text)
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


def graphs_of(
    aligner: Aligner, bitext: Bitext, pairs: list[int], corrector: Corrector
) -> Iterator[tuple[Graph, Cells]]:
    """What `corrector` would read of each of `pairs`."""
    decoder = Decoder(replace(aligner, corrector=corrector), excerpt(bitext, pairs))
    assert decoder.counted_text and decoder.source
    graphs = corrector.graphs(decoder.counted_text, decoder.source)

    def each_alone(batch: np.ndarray, probabilities: LinkProbabilities) -> dict[int, tuple[Graph, Cells]]:
        graph, cells = graphs(batch, probabilities)
        lengths = decoder.encoded.l1.lengths[batch], decoder.encoded.l2.lengths[batch]
        return dict(zip(batch.tolist(), split(graph, cells, *lengths), strict=True))

    found = {k: part for batch in decoder.map(each_alone, np.arange(len(pairs))) for k, part in batch.items()}
    return map(found.__getitem__, range(len(pairs)))


def _taught_by_encoder(aligner: Aligner, corrector: Corrector, text: Bitext) -> Corrector:
    """It learns to give the sample's pairs, from word vectors alone, the scores that the encoder's layers give them."""
    encoder = aligner.encoder
    if not (encoder and encoder.is_used and encoder.settings.sampled < 1):
        return corrector
    from pyro_embedalign.corrector import learning
    from pyro_embedalign.system.devices import seeded

    is_teacher = encoder.is_read(text) & trainable(text, aligner.config.trainer)
    is_teacher[list(known_pairs(text))] = False
    pairs = np.flatnonzero(is_teacher)[:_TAUGHT_PAIRS].tolist()
    if len(pairs) < FEWEST:
        return corrector
    student = learning.with_words(corrector, _frequent_words(aligner))
    unread = graphs_of(replace(aligner, encoder=encoder.reading(0.0)), text, pairs, student)
    teacher = aligner.align_bitext(excerpt(text, pairs), method="posterior", threshold=_UNLIKELY)
    examples = [learning.Example.of_scores(*each, links.scores) for each, links in zip(unread, teacher, strict=True)]
    # Its own scores for pairs as they were read keep it from forgetting how to use the layers.
    for graph, cells in graphs_of(aligner, text, pairs[::_REHEARSED], student):
        examples.append(learning.Example.of_scores(graph, cells, {})._replace(targets=student.scores(graph)))
    with seeded(aligner.config.seed, threads=1):
        return learning.fine_tune(student, examples, _TAUGHT_EPOCHS, _TAUGHT_RATE)


def _learn_from(aligner: Aligner, held_out: HeldOutPairs) -> None:
    """Gives `aligner` a corrector that has learned the pairs, if that helps, and adds their links to its counts."""
    from pyro_embedalign.corrector import learning  # --counts-only needs torch for this alone
    from pyro_embedalign.system.devices import seeded

    config, earlier = aligner.config, aligner.corrector
    text, pairs, gold = held_out.text, list(held_out.gold), list(held_out.gold.values())
    # An earlier corrector may have learned from these very pairs, so more pairs than it had need not beat it.
    has_learned = bool(earlier and earlier.pairs)
    start = earlier if isinstance(earlier, Corrector) and not has_learned else shipped()
    rival = earlier if not earlier or not has_learned or earlier.pairs >= len(pairs) else start

    before = replace(aligner, corrector=rival).align_bitext(excerpt(text, pairs), method="posterior")
    links = [alignment.links for alignment in before]
    aer_before, aer_by_chance = score(gold, links)["aer"], score(gold, links[1:] + links[:1])["aer"]
    if aer_before > max(_PLAUSIBLE_AER, _UNRELATED * aer_by_chance):
        raise _UnrelatedLinks(_MISMATCH.format(len(pairs), aer_before, aer_by_chance))

    start = replace(learning.with_words(start, _frequent_words(aligner)), pairs=len(pairs))
    inputs = graphs_of(aligner, text, pairs, start)
    examples = [learning.Example.of_gold(*each, known) for each, known in zip(inputs, gold, strict=True)]
    settings = component("corrector", config.corrector, ConvCorrector)
    with seeded(config.seed, threads=1):  # as fast for so small a network, and the same whatever the cores
        learned, aer = learning.cross_validate(start, examples, gold, settings, config.decode.threshold)
    if helps := aer < aer_before:
        aligner.corrector = learned
    log.info(_EXPECTED, len(pairs), aer, aer_before, "it does" if helps else "it stays as it was")
    if helps and config.decode.method != "posterior":
        log.warning("the corrector changes the links of --method posterior alone")
    _count_links(aligner, text, held_out.gold)


def _frequent_words(aligner: Aligner) -> list[list[str]]:
    return [side.words[:_FREQUENT] for side in (aligner.l1, aligner.l2)]


def _identical_pairs(bitext: Bitext, known: Mapping[int, Gold]) -> list[list[int]]:
    """The known pairs that a corrector can learn from, grouped with their copies."""
    groups: dict[tuple, list[int]] = {}
    for k, gold in known.items():
        x, y = tuple(bitext.l1.ids(k)), tuple(bitext.l2.ids(k))
        if x and y and gold.sure and max(len(x), len(y)) <= LONGEST:
            groups.setdefault((x, y), []).append(k)
    return list(groups.values())


def _corrector_inputs(aligner: Aligner) -> tuple[bool, str, bool]:
    """What its evidence depends on."""
    return aligner.config.counts_only, aligner.config.directions, bool(aligner.encoder and aligner.encoder.is_used)


def _count_links(aligner: Aligner, text: Bitext, gold: Mapping[int, Gold]) -> None:
    if not (aligner.counts and gold):
        return
    bitext = replace(aligner.vocabularies.encode(text), hints=())
    read = aligner.counts.read(bitext)
    for batch in pair_batches(bitext, np.array(list(gold)), 128):
        places = [(b, i, j, ONE) for b, k in enumerate(batch.tolist()) for i, j in sorted(gold[k].sure)]
        aligner.counts.relink(read, batch, Links(*np.array(places, np.int32).reshape(-1, 4).T.copy()))
