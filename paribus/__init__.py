"""Score predictions against a benchmark. The names in `__all__` are public; all else is private."""

from paribus.errors import Refusal
from paribus.public import score

__all__ = ["Refusal", "score"]
__version__ = "0.1.0"
