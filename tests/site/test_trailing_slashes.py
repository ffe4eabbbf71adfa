"""An address that is wrong only in its trailing slash leads to its page."""

import pytest


@pytest.mark.parametrize(
    ("path", "target"),
    [("/desk/", "/desk"), ("/benchmarks/shop/items/?q=a%20b", "/benchmarks/shop/items?q=a%20b")],
)
def test_the_slash_is_dropped(client, path, target):
    response = client.get(path)
    assert (response.status_code, response["Location"]) == (308, target)


@pytest.mark.parametrize("path", ["/nothing/", "/nothing", "/benchmarks/nothing"])
def test_any_other_wrong_address_is_not_found(client, path):
    assert client.get(path).status_code == 404
