import pytest
import torch
from torch.testing import assert_close

from pyro_embedalign.distributions.css import CSS, Outputs, log_sum_exp


def css():
    torch.manual_seed(0)
    z, outputs = torch.randn(2, 3, 4), Outputs(torch.arange(5), torch.randn(5, 4), torch.randn(5))
    return CSS(z, outputs, outputs.logits(z).logsumexp(-1), lambda: outputs)


@pytest.mark.parametrize("scale", [1.0, 200.0])
def test_the_fused_normaliser_agrees_with_torch_in_value_and_gradient(scale):
    torch.manual_seed(0)
    inputs = [(scale * torch.randn(*shape)).double().requires_grad_() for shape in [(2, 3, 4), (7, 4), (7,)]]
    ours, plain = log_sum_exp(*inputs), torch.nn.functional.linear(*inputs).logsumexp(-1)
    upstream = torch.randn(2, 3).double()
    assert_close(ours, plain)
    assert_close(torch.autograd.grad(ours, inputs, upstream), torch.autograd.grad(plain, inputs, upstream))


def test_expand_copies_nothing():
    original = css()
    expanded = original.expand((6, 2, 3))
    assert expanded.z is original.z and expanded.log_normaliser is original.log_normaliser
    assert expanded.log_prob(torch.zeros(2, 3).long()).shape == expanded.sample().shape == (6, 2, 3)


def test_enumerated_positions_give_the_table_of_emissions():
    translations, y = css(), torch.tensor([[4, 0], [1, 1]])
    enumerated = translations.at(torch.arange(3)[:, None, None]).log_prob(y)
    expected = translations.exact().logits.gather(2, y[:, None, :].expand(2, 3, 2)).mT
    assert_close(enumerated.permute(1, 2, 0), expected)
    assert_close(translations.log_prob_table(y), expected)


@pytest.mark.parametrize("shape", [(3, 100), (70, 5)])
@torch.no_grad()
def test_a_large_normaliser_is_summed_in_chunks_to_the_same_value(shape):
    torch.manual_seed(0)
    z, vectors, bias = torch.randn(*shape, 4), torch.randn(9000, 4), torch.randn(shape[0], 1, 9000)
    assert_close(log_sum_exp(z, vectors, bias), (z @ vectors.T + bias).logsumexp(-1))


def test_bfloat16_terms_give_nearly_the_same_value_and_gradient():
    torch.manual_seed(0)
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((3, 5, 8), (200, 8), (3, 1, 200))]
    exact, rough = (log_sum_exp(*inputs, dtype) for dtype in (None, torch.bfloat16))
    assert rough.dtype == torch.float32 and 0 < (exact - rough).abs().max() < 0.1
    for ours, theirs in zip(*(torch.autograd.grad(value.sum(), inputs) for value in (exact, rough)), strict=True):
        assert (ours - theirs).norm() < 0.05 * ours.norm()
