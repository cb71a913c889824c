import os

import pytest

import hubs


@pytest.fixture(autouse=True)
def no_hub_in_the_environment(monkeypatch):
    for name in [name for name in os.environ if name.startswith("OPENLINEAGE")]:
        monkeypatch.delenv(name)


@pytest.fixture
def hub(tmp_path):
    with hubs.on_sqlite(tmp_path) as own:
        yield own


@pytest.fixture(scope="session")
def registry(tmp_path_factory):
    """Shared by tests that keep to subjects of their own, and make no tokens."""
    with hubs.on_sqlite(tmp_path_factory.mktemp("registry")) as shared:
        yield shared


@pytest.fixture
def subject(request):
    return "".join(letter if letter.isalnum() else "_" for letter in request.node.name)
