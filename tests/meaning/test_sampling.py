import pytest
import torch

from tests.tiny import tiny_aligner


@pytest.mark.parametrize("pivot", [False, True])
def test_the_shares_are_the_probabilities_of_the_story(pivot):
    torch.manual_seed(0)
    aligner = tiny_aligner("decoder=mlp")
    direction, word = aligner.directions.float().eval()[0], aligner.l1.ids["b"]

    def softmax(layer, z):
        return (layer.decoder(z) @ layer.vectors.rows.weight.T + layer.bias[:-1]).softmax(-1).detach()

    (embedding,) = aligner.embed(["a b c"])
    z = torch.tensor(embedding.mean[1]) + torch.tensor(embedding.scale[1]) * torch.randn(50_000, 3)
    weights, p_x = torch.ones(len(z)) / len(z), softmax(direction.l1_given_z, z)
    if pivot:
        p_y = softmax(direction.l2.given_z, torch.tensor(aligner.word_types().vectors))
        weights, p_x = softmax(direction.l2.given_z, z).mean(0), p_y.T * torch.tensor(aligner.l1.counts)
    p_x = p_x.index_fill(1, torch.tensor(word), 0) ** 2
    expected = dict(zip(aligner.l1.words, (weights @ (p_x / p_x.sum(1, keepdim=True))).tolist(), strict=True))
    found = dict(aligner.substitute("a b c", 1, samples=4000, temperature=0.5, pivot=pivot))
    assert {word: found.get(word, 0) for word in expected} == pytest.approx(expected, abs=0.02)


def test_a_pivot_finds_the_word_with_the_same_translation(paper_model):
    assert paper_model.substitute("the doctor buys a red car", 5, pivot=True)[0][0] == "automobile"
