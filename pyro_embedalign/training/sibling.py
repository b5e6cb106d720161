"""The reverse direction, trained in turns in this process. It is slower than `Partner`, in far less memory."""

from collections.abc import Sequence

from torch import Tensor

from pyro_embedalign.config.schema import Config
from pyro_embedalign.model import EmbedAlign
from pyro_embedalign.storage.checkpoint import Checkpoint
from pyro_embedalign.text.bitext import Bitext
from pyro_embedalign.training.loop import Loop
from pyro_embedalign.training.restoring import restore


class Sibling:
    """It has the methods of `Partner`, and trains `members` themselves. The directions cannot agree step by step."""

    exchange = None

    def __init__(
        self, members: Sequence[EmbedAlign], bitext: Bitext, config: Config, resumed: Checkpoint | None
    ) -> None:
        self.loop = Loop(members, bitext, config, flip=True)
        if resumed:
            restore(resumed, "reverse", self.loop.state())
        self.pauses = self.loop.run()

    def wait(self) -> None:
        next(self.pauses)

    def state(self) -> dict[str, Tensor]:
        return self.loop.state()

    def copy_weights(self) -> None:
        """They are in place already."""

    def go_on(self) -> None:
        """It goes on at the next `wait`."""
