"""Names for a part of the story that is told more than once."""

from collections import Counter

from pyro.poutine.messenger import Messenger
from pyro.poutine.runtime import Message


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
        if msg["infer"] and "_markov_scope" in msg["infer"]:
            earlier = msg["infer"]["_markov_scope"]
            msg["infer"]["_markov_scope"] = Counter({self.prefix + name: depth for name, depth in earlier.items()})
