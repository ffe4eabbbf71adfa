"""The checks of what a benchmark's front page says. A manifest and the site's desk both use them."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from paribus.errors import Refusal, quoted
from paribus.text import is_safe_text

MAX_DESCRIPTION_LENGTH = 300
MAX_TEXT_LENGTH = 200_000
MAX_LINKS = 12


def check_links(links: Mapping[str, object]) -> None:
    """Refuse links that have no plain label, or that do not lead to a web page."""
    if len(links) > MAX_LINKS:
        raise Refusal(f"A benchmark has at most {MAX_LINKS} links, not {len(links)}.")
    for label, url in links.items():
        if not (label.strip() and is_safe_text(label) and len(label) <= 60):
            raise Refusal(f"A link's label is one line of up to 60 characters, not {quoted(label)}.")
        if not (isinstance(url, str) and is_web_address(url)):
            raise Refusal(f"The link {quoted(label)} must be an http or https address, not {quoted(url)}.")


def is_web_address(text: str) -> bool:
    try:
        parts = urlsplit(text)
    except ValueError:
        return False
    is_one_word = text.split() == [text] and is_safe_text(text)
    return is_one_word and parts.scheme in ("http", "https") and bool(parts.hostname)
