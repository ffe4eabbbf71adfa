"""Serves static files with gzip. WhiteNoise alone needs a step that compresses them beforehand."""

import gzip
import re
from collections.abc import Callable

from django.conf import settings
from django.http import FileResponse, HttpRequest, HttpResponse, HttpResponseBase
from django.utils.cache import patch_vary_headers

_TEXT_SUFFIXES = (".css", ".js", ".json", ".map", ".svg")
_ACCEPTS_GZIP = re.compile(r"\bgzip\b(?!\s*;\s*q=0(\.0*)?\s*(,|$))")
View = Callable[[HttpRequest], HttpResponseBase]


def compress_static_files(view: View) -> View:
    """Compress each static text file once in each process. Pages, which hold secrets, are left alone."""
    compressed_by_version: dict[tuple[str, str], bytes] = {}

    def middleware(request: HttpRequest) -> HttpResponseBase:
        if not (request.path.startswith(str(settings.STATIC_URL)) and request.path.endswith(_TEXT_SUFFIXES)):
            return view(request)
        if etag := request.META.get("HTTP_IF_NONE_MATCH"):
            # A compressed reply has a weak ETag, and WhiteNoise knows only the strong one.
            request.META["HTTP_IF_NONE_MATCH"] = etag.removeprefix("W/")
        response = view(request)
        patch_vary_headers(response, ["Accept-Encoding"])
        wants_gzip = request.method == "GET" and _ACCEPTS_GZIP.search(
            request.headers.get("Accept-Encoding", "")
        )
        is_whole_file = response.status_code == 200 and not response.has_header("Content-Encoding")
        if not (wants_gzip and is_whole_file and isinstance(response, FileResponse)):
            return response
        file = response.file_to_stream
        assert file
        version = (request.path, response["ETag"])
        try:
            if version not in compressed_by_version:
                compressed_by_version[version] = gzip.compress(file.read(), compresslevel=6, mtime=0)
        finally:
            file.close()
        body = compressed_by_version[version]
        compressed = HttpResponse(body, headers=dict(response.headers))
        compressed["Content-Encoding"] = "gzip"
        compressed["Content-Length"] = len(body)
        compressed["ETag"] = f"W/{response['ETag']}"
        return compressed

    return middleware
