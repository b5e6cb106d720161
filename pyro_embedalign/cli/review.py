"""`embedalign review`."""

import logging
import os
from contextlib import closing, suppress
from pathlib import Path
from typing import Annotated

from pyro_embedalign.cli.flags import FILE, INTEGER, HintFlags, ModelFlags, TextFlags, check_source_of_links
from pyro_embedalign.cli.models import Model
from pyro_embedalign.cli.reading import open_input, side_names
from pyro_embedalign.errors import optional, require

log = logging.getLogger(__name__)


def review(
    *,
    gold: Annotated[str, FILE],
    port: Annotated[int, INTEGER] = 0,
    text: TextFlags = TextFlags(),
    model: ModelFlags = ModelFlags(),
    hints: HintFlags = HintFlags(),
) -> None:
    """Serves a local page for correcting links.

    Args:
        gold: where the corrected links are kept; an earlier review goes on
        port: on 127.0.0.1 (default: 0, which picks a free one)
    """
    text.require_bitext()
    text.check(gold, *hints.files)
    check_source_of_links(model, hints)
    for flag, path in (("--known-links", hints.known_links), ("--partial-links", hints.partial_links)):
        is_gold = path and Path(path).resolve() == Path(gold).resolve()
        require(not is_gold, f"the review learns from --gold already, so drop {flag}")
    server = optional("pyro_embedalign.tools.review.server", "review")
    from pyro_embedalign.tools.review.background import Background
    from pyro_embedalign.tools.review.gold_file import GoldFile
    from pyro_embedalign.tools.review.session import Review

    gold_file = GoldFile(gold, text.encoding_of_links)
    with closing(gold_file), server.listen(port) as listener:
        aligner = Model(text, model, hints)
        records = open_input(text)
        corpus = aligner.read(records, aligner.tokenization(records), side_names(text))
        require(bool(corpus.complete.any()), "the text has no pair with words on both sides")
        gold_file.read(corpus)
        first_aligner, train_better = aligner.train_for_review()
        with Review(first_aligner, aligner.texts, gold_file) as session, suppress(KeyboardInterrupt):
            server.serve(Background(session, train_better), listener, lambda address: print(address, flush=True))
    log.info("%d reviewed pair(s) are in %s", len(session.reviewed), gold)
    os._exit(0)  # all is on disk, and torch aborts if Python shuts down around a thread that is still learning
