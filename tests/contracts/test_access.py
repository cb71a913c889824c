"""Relationships, servers and roles."""

import pytest
from downwind.contracts.evolution.evolve import compare_contracts
from downwind.contracts.read import read_contract

ON_COLUMN = ", relationships: [{to: users.id}]"
CONTRACT = f"""
apiVersion: v3.2.0
kind: DataContract
id: shop
version: 1.0.0
servers:
  - {{server: main, type: bigquery, project: shop, dataset: sales}}
  - {{server: mine, environment: dev, type: bigquery, project: play, dataset: scratch}}
roles: [{{role: analyst, access: read}}]
schema:
  - name: users
    id: u
    properties: [{{name: id, id: k}}]
  - name: orders
    properties:
      - {{name: total}}
      - {{name: user_id{ON_COLUMN}}}
"""


@pytest.mark.parametrize(
    ("edits", "found"),
    [
        ({ON_COLUMN: ""}, ["error user_id"]),
        ({"to: users.id": "to: accounts.id"}, ["error user_id"]),
        ({"to: users.id": "to: schema/u/properties/k"}, []),
        (
            {ON_COLUMN: "", "name: orders": "name: orders\n    relationships: [{from: orders.user_id, to: users.id}]"},
            [],
        ),
        ({f"      - {{name: user_id{ON_COLUMN}}}": ""}, []),
        ({"dataset: sales": "dataset: revenue"}, ["warning servers"]),
        ({"server: main": "server: live, description: Ours."}, []),
        ({"dataset: scratch": "dataset: other"}, []),
        ({"role: analyst": "role: admin"}, ["warning roles"]),
        ({"access: read": "access: read-write"}, []),
    ],
)
def test_a_way_to_the_data_is_a_promise(edits, found):
    text = CONTRACT
    for old, new in edits.items():
        assert old in text
        text = text.replace(old, new)
    findings = compare_contracts(read_contract(CONTRACT, "a"), read_contract(text, "a"))
    assert [f"{one.level} {one.field}" for one in findings] == found
    assert {one.rule for one in findings} <= {"promise-weakened"}
