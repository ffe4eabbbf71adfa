"""Every route of the site, with every id that could be guessed."""

import io
import itertools
import re
import zipfile

from django.urls import URLResolver, get_resolver


def routes(patterns=None, prefix=""):
    for each in get_resolver().url_patterns if patterns is None else patterns:
        if str(each.pattern) == "admin/":
            yield from (
                "/admin/",
                "/admin/benchmarks/item/",
                "/admin/submissions/submission/<number>/change/",
            )
        elif isinstance(each, URLResolver):
            yield from routes(each.url_patterns, prefix + str(each.pattern))
        elif not each.callback.__module__.startswith("allauth"):
            yield f"/{prefix}{each.pattern}"


def addresses(numbers, public):
    values = {"slug": ["shop"], "position": [0], "code": ["x"], "format": ["csv", "json", "md", "tex"]}
    values |= {"action": ["publish", "withdraw", "cancel"], "id": numbers, "number": numbers}
    for route in routes():
        names = re.findall(r"<(?:\w+:)?(\w+)>", route)
        for chosen in itertools.product(*(values[name] for name in names)):
            path = re.sub("<.*?>", "{}", route).format(*chosen)
            yield path
            if path.endswith("comparison"):
                yield from (
                    f"{path}?{one}={public}&{other}={number}"
                    for one, other in ("ab", "ba")
                    for number in numbers
                )
            if path.endswith("items/0"):
                yield from (f"{path}?evaluation={number}" for number in numbers)


def body_of(response):
    """An archive is unpacked."""
    body = b"".join(response.streaming_content) if response.streaming else response.content
    if response.get("Content-Type") != "application/zip":
        return body
    with zipfile.ZipFile(io.BytesIO(body)) as archive:
        return b"".join(archive.read(name) for name in archive.namelist())
