"""Names for a part of the story that is told more than once."""

from pyro.poutine.messenger import Messenger
from pyro.poutine.runtime import Message

from pyro_embedalign.ops import private


class Scope(Messenger):
    """Puts `prefix/` before the names of the sites and plates inside it.

    Pyro's `autoname.scope` renames the sites alone, so two languages would share one plate and one Markov chain.
    """

    def __init__(self, prefix: str) -> None:
        super().__init__()
        self.prefix = f"{prefix}/"

    def _pyro_sample(self, msg: Message) -> None:
        # The handlers outside this one have not yet seen the message.
        msg["name"] = f"{self.prefix}{msg['name']}"
        msg["cond_indep_stack"] = tuple(f._replace(name=self.prefix + f.name) for f in msg["cond_indep_stack"])
        private.prefix_markov_scope(msg, self.prefix)
