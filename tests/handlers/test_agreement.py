import itertools

import torch
from pyro import poutine
from torch.testing import assert_close

from pyro_embedalign.config.schema import AgreementConfig
from pyro_embedalign.handlers import Agreement
from tests.tiny import PAIRS, batch_of, gradients, tiny_aligner


def test_agreement_keeps_the_value_and_follows_the_gradient_of_the_weighted_links():
    aligner = tiny_aligner("prior=hmm")
    batch = batch_of(aligner, PAIRS[:1])  # three L1 words and two L2 words
    z, theirs = torch.randn(1, 4, 3).double(), torch.randn(1, 3, 3).double().softmax(-1)
    agreement = Agreement(AgreementConfig(start=0.4, weight=0.5, floor=0.1), lambda ours: theirs)

    def site(progress):
        agreement.set_progress(progress)
        node = poutine.trace(agreement(poutine.condition(aligner.model, {"z": z}))).get_trace(batch).nodes["y"]
        return node["fn"], node["fn"].log_prob(node["value"]).sum()

    (hmm, before), (_, after) = site(0.39), site(0.4)
    assert_close(before, after)

    links, scores = hmm.links(batch.l2.ids[:, None]), []
    for path in itertools.product(range(4), repeat=2):
        last, score = 0, 0
        for j, i in enumerate(path):
            belief = theirs[0, i - 1, 1 + j] if i else (1 - theirs[0, :, 1 + j]).prod()
            score = score + links.moves[0, last, i] + links.emissions[0, j, i] + 0.5 * (belief + 0.1).log()
            last = i or last
        scores.append(score)
    assert_close(gradients(after, aligner.forward), gradients(torch.stack(scores).logsumexp(0), aligner.forward))
