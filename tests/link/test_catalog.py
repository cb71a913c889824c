"""Which of several claims a name means."""

from downwind.link.catalog import Asker, Catalog, Claim


def test_a_database_without_schemas_is_told_by_its_name():
    claims = [Claim(f"{system}:orders", ("orders",), unit, "a.sql") for unit, system in enumerate(("old", "shop"))]
    assert Catalog(claims).candidates(("shop", "orders"), Asker("web", "a.cs"))[0] == claims[1:]
