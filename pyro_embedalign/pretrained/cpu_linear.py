"""An encoder's linear layers on oneDNN. torch gives them to MKL, which is half as fast on AMD's AVX-512."""

import torch
from torch import Tensor, nn

from pyro_embedalign.system import private_names
from pyro_embedalign.system.devices import has_kernels


class OneDNNLinear(nn.Linear):
    """As `nn.Linear`, in the same precision. oneDNN runs only where no gradient is needed."""

    def forward(self, inputs: Tensor) -> Tensor:
        if torch.is_grad_enabled() or not has_kernels(inputs) or inputs.dtype != torch.float32:
            return super().forward(inputs)
        return private_names.onednn_linear(inputs, self.weight, self.bias)


def use_onednn(network: nn.Module) -> None:
    """The layers keep their weights and their names. With AVX2 alone, MKL is the faster, and keeps them."""
    if torch.backends.mkldnn.is_available() and torch.backends.cpu.get_cpu_capability() == "AVX512":
        for layer in network.modules():
            if type(layer) is nn.Linear:
                layer.__class__ = OneDNNLinear
