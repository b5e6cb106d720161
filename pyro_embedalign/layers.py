"""What stands before an affine layer: that of a likelihood (`decoder`), or those of the guide's Gaussian (`head`)."""

from torch import Tensor, nn


class Layer(nn.Module):
    """Nothing, as in the paper. A subclass maps [..., size] to [..., size]."""

    def __init__(self, size: int) -> None:
        super().__init__()

    def forward(self, inputs: Tensor) -> Tensor:
        return inputs


class HiddenLayer(Layer):
    """Makes the affine layer an MLP, as in the slides. With `residual`, its inputs also pass by unchanged."""

    def __init__(self, size: int, residual: bool = False) -> None:
        super().__init__(size)
        self.linear, self.residual = nn.Linear(size, size), residual

    def forward(self, inputs: Tensor) -> Tensor:
        hidden = self.linear(inputs).tanh()
        return inputs + hidden if self.residual else hidden
