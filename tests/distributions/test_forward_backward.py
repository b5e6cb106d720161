import pytest
from torch.testing import assert_close

from pyro_embedalign.distributions import forward_backward
from tests.distributions.test_hmm import random_case


@pytest.mark.parametrize("seed", range(3))
def test_the_compiled_pass_agrees_with_the_reference(seed):
    case = [tensor.detach() for tensor in random_case(seed, m=40, n=50)]
    assert_close(forward_backward.fast(*case), forward_backward.reference(*case))
