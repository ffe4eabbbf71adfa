"""Lists every URL of the site, for tests that request them all to check that nothing leaks or crashes."""

import io
import itertools
import re
import zipfile

from django.urls import URLResolver, get_resolver


def routes(patterns=None, prefix=""):
    """Yield the pattern of each route. The admin is represented by three pages, and allauth is left out."""
    for entry in get_resolver().url_patterns if patterns is None else patterns:
        if str(entry.pattern) == "admin/":
            yield from (
                "/admin/",
                "/admin/benchmarks/item/",
                "/admin/submissions/submission/<number>/change/",
            )
        elif isinstance(entry, URLResolver):
            yield from routes(entry.url_patterns, prefix + str(entry.pattern))
        elif not entry.callback.__module__.startswith("allauth"):
            yield f"/{prefix}{entry.pattern}"


def all_paths(numbers, public):
    """Yield a path for each route with each id in `numbers`. `public` is a visible submission's id."""
    values = {"slug": ["shop"], "position": [0], "code": ["x"], "format": ["csv", "json", "md", "tex"]}
    values |= {"action": ["publish", "withdraw", "cancel"], "id": numbers, "number": numbers}
    # A test that posts to every path needs its submissions until the end.
    for route in sorted(routes(), key=lambda route: route.endswith("/remove")):
        names = re.findall(r"<(?:\w+:)?(\w+)>", route)
        for chosen in itertools.product(*(values[name] for name in names)):
            path = re.sub("<.*?>", "{}", route).format(*chosen)
            yield path
            if path.endswith("comparison"):
                yield from (
                    f"{path}?{public_side}={public}&{guessed_side}={number}"
                    for public_side, guessed_side in ("ab", "ba")
                    for number in numbers
                )
            if path.endswith("items/0"):
                yield from (f"{path}?evaluation={number}" for number in numbers)


def body_of(response):
    """Return a response's bytes. For a ZIP archive, return the joined contents of its files."""
    body = b"".join(response.streaming_content) if response.streaming else response.content
    if response.get("Content-Type") != "application/zip":
        return body
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        return b"".join(archive.read(name) for name in archive.namelist())
