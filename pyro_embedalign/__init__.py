"""A word aligner and in-context word embedder: EmbedAlign as a Pyro program."""

import lazy_loader

# It prepares for forks, and a caller may fork before using anything else of ours.
from pyro_embedalign.system import processes as _processes  # noqa: F401

__version__ = "0.3.0"

# __init__.pyi lists the public names. Each is imported on first use, so that a command without torch starts at once.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
