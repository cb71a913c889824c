import pytest

import operating


@pytest.fixture
def working_shop(tmp_path, postgres_server, postgres_url, monkeypatch):
    with postgres_server.connect(postgres_url) as connection:
        shop = operating.Shop(tmp_path / "shop", postgres_url, connection, monkeypatch)
        assert shop.hour() == [0, 0]
        yield shop


@pytest.fixture
def receiver():
    with operating.receiver() as got:
        yield got
