"""Score predictions against a benchmark. The names in `__all__` are public; all else is private."""

from paribus.errors import Refusal
from paribus.public import compare, score

__all__ = ["Refusal", "compare", "score"]
__version__ = "0.2.0"
