"""The keys under `[protocol]` of a text benchmark."""

from functools import cache
from importlib.metadata import version
from importlib.util import find_spec
from typing import Annotated, Any

from msgspec.structs import replace

from paribus.benchmark.protocol import Protocol, Software
from paribus.benchmark.validation import one_of
from paribus.errors import Refusal
from paribus.kinds.settings import ChildLimitSettings, ExtractionRules
from paribus.kinds.text.matching import MATCH_FORMS

MATH = "math"
MATH_LIBRARY = "math-verify"
TRANSLATION_LIBRARY = "sacrebleu"
TRANSLATION_METRICS = ("bleu", "chrf")
# sacreBLEU's other tokenizers download a model. Those for Japanese and Korean need a package.
_TOKENIZERS = {
    "13a": None,
    "intl": None,
    "zh": None,
    "char": None,
    "none": None,
    "ja-mecab": "MeCab",
    "ko-mecab": "mecab_ko",
}


class TextSettings(ChildLimitSettings, frozen=True, kw_only=True):
    match: Annotated[str, one_of([*MATCH_FORMS, MATH])] = "folded"
    extract_gold: ExtractionRules = None
    tokenize: Annotated[str, one_of(_TOKENIZERS)] = "13a"

    def apply_to(self, protocol: Protocol) -> Protocol:
        metrics = set(self.metrics or [protocol.primary_metric])
        options: dict[str, Any] = {"match": self.match}
        if self.extract_gold:
            options["extract_gold"] = self.extract_gold
        if "bleu" in metrics:
            options["tokenize"] = self._installed_tokenizer()
        elif "tokenize" in self.given_keys:
            raise Refusal("[protocol] tokenize is only for the metric bleu.")

        is_translation = not metrics.isdisjoint(TRANSLATION_METRICS)
        if is_translation and self.match == MATH:
            raise Refusal('[protocol] bleu and chrf cannot be combined with match = "math".')
        if is_translation or self.match == MATH:
            software = installed(TRANSLATION_LIBRARY if is_translation else MATH_LIBRARY)
            return replace(protocol, options=options, limits=self.limits, software=software)
        if unused := sorted(self.limits.keys() & self.given_keys):
            raise Refusal(f'[protocol] {unused[0]} is only for match = "math", bleu and chrf.')
        return replace(protocol, options=options)

    def _installed_tokenizer(self) -> str:
        module = _TOKENIZERS[self.tokenize]
        if module and not find_spec(module):
            extra = self.tokenize.partition("-")[0]
            raise Refusal(f"[protocol] {self.tokenize} needs a package: pip install 'sacrebleu[{extra}]'.")
        return self.tokenize


@cache
def installed(library: str) -> Software:
    """Return a library's name and installed version, without importing it."""
    return Software(library, version(library))
