from torch.testing import assert_close

from tests.by_hand import SOME, assert_same, elbo_and_draws, l1_half, l2_half, rows
from tests.tiny import batch_of, tiny_aligner


def test_mlp_decoders_and_heads():
    aligner = tiny_aligner("guide=bow", "decoder=mlp", "head=mlp")
    (value, drawn), guide, expected = elbo_and_draws(aligner, batch_of(aligner, SOME)), aligner.forward.encoder, 0
    for k, (x, y) in enumerate(SOME):
        z = rows(drawn["z"], k, x)
        expected += l1_half(aligner, x, z) + l2_half("uniform", aligner.forward.l2, y, z)
    assert_same(value, expected, aligner)
    hidden = guide.head.linear(guide.vectors.rows.weight[aligner.l1.ids["b"]]).tanh()
    assert_close(guide.mean(aligner.batch(["b"]).l1)[0, 1], guide.loc(hidden))
