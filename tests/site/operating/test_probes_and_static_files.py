"""What monitors and browsers get from the site without signing in."""

import gzip
import re
import shutil

import pytest


@pytest.mark.parametrize("host", ["web:8000", "10.0.0.7:8000", "[fd00::7]", "paribus_web_1"])
def test_probes_may_use_any_host_name_and_pages_may_not(client, settings, host):
    settings.METRICS_TOKEN = "for-the-monitor"
    headers = {"Host": host, "Authorization": "Bearer for-the-monitor"}
    statuses = [client.get(path, headers=headers).status_code for path in ("/healthz", "/metrics", "/")]
    assert statuses == [200, 200, 400]
    assert client.get("/metrics", headers={"Host": host}).status_code == 403


def test_free_space_is_on_the_status_page_and_in_the_metrics(client, settings, maintainer, monkeypatch):
    settings.METRICS_TOKEN = "for-the-monitor"
    usage = shutil.disk_usage(settings.HOME)._replace(free=16 * 2**20)
    monkeypatch.setattr(shutil, "disk_usage", lambda folder: usage)
    assert re.search(r"Stored files: only 16.0\sMB is free", maintainer.page("/status").text())
    metrics = client.get("/metrics", headers={"Authorization": "Bearer for-the-monitor"}).text
    assert float(re.search(r'paribus_disk_free_bytes\{folder="files"\} (\S+)', metrics)[1]) == 16 * 2**20


@pytest.mark.parametrize("path", ["/static/site.css", "/static/plotly/plotly.min.js"])
def test_static_files_are_compressed_for_those_who_accept_it(client, path):
    plain = client.get(path, headers={"Accept-Encoding": "gzip;q=0, identity"})
    content = plain.getvalue()
    compressed = client.get(path, headers={"Accept-Encoding": "gzip, br"})
    assert gzip.decompress(compressed.content) == content
    assert int(compressed["Content-Length"]) == len(compressed.content) < len(content) / 2
    assert (compressed["Content-Encoding"], compressed["Content-Type"]) == ("gzip", plain["Content-Type"])
    assert all("Accept-Encoding" in response["Vary"] for response in (plain, compressed))
    again = client.get(path, headers={"Accept-Encoding": "gzip", "If-None-Match": compressed["ETag"]})
    assert again.status_code == 304
    part = client.get(path, headers={"Accept-Encoding": "gzip", "Range": "bytes=0-9"})
    assert part.getvalue() == content[:10]
