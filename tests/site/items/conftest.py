"""A fixture that scores answers to a benchmark's first item, and opens that item's page."""

import pytest


@pytest.fixture
def item_page(owner, settle, read):
    """A function that uploads each answer as a system of its own: s0, s1 and so on."""

    def upload_and_read(*answers):
        for number, answer in enumerate(answers):
            owner.upload([{"id": "q0", "prediction": answer}], system=f"s{number}")
        settle()
        return read("/benchmarks/shop/items/0")

    return upload_and_read
