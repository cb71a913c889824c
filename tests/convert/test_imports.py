import json
import textwrap
from pathlib import Path

import jsonschema_rs
import pytest
from downwind.contracts import standard
from downwind.contracts.read import parse, read_contract
from downwind.convert.exporting import export
from downwind.schemas.compat import compare
from downwind.schemas.documents import plain
from downwind.schemas.parse import parse_schema

from support import downwind


@pytest.fixture
def imported(tmp_path):
    """Gives the contract, which must be valid ODCS, and what was lost."""

    def run(name, content, *options):
        (tmp_path / name).write_text(textwrap.dedent(content) if isinstance(content, str) else json.dumps(content))
        done = downwind("import", name, "--format", "json", "-C", tmp_path, *options)
        assert done.code == 0, done.err
        assert standard.problems(parse(done.json["text"])) == []
        return read_contract(done.json["text"]), [f"{one['subject']}: {one['reason']}" for one in done.json["losses"]]

    return run


def summary(one):
    """Each field in a line."""
    flags = ("required", "unique", "primary_key")
    return {
        path: " ".join(
            [field.logical_type, *(flag for flag in flags if getattr(field, flag)), *map(str, field.enum)]
            + [f"{key}={value}" for key, value in field.options.items()]
        ).strip()
        for path, field in one.fields.items()
    }


def test_a_postgres_dump(imported):
    contract, lost = imported(
        "dump.sql",
        """
        SET statement_timeout = 0;
        CREATE TYPE public.mood AS ENUM ('Good', 'it''s bad');
        CREATE TABLE public.customers (id bigint NOT NULL, mood public.mood);
        CREATE TABLE public.orders (
            id uuid DEFAULT gen_random_uuid() NOT NULL,
            customer bigint,
            status character varying(8) DEFAULT 'new'::character varying NOT NULL,
            total numeric(12,2) CHECK (total BETWEEN 0 AND 100),
            code text CHECK (code ~ '^[A-Z]+$' AND char_length(code) > 2),
            gone int,
            CONSTRAINT a CHECK (((status)::text = ANY ((ARRAY['new'::character varying, 'paid'::character varying])::text[]))),
            CONSTRAINT b CHECK (total > customer),
            UNIQUE (customer, code)
        );
        COMMENT ON COLUMN public.orders.total IS 'With tax.';
        ALTER TABLE ONLY public.customers ADD CONSTRAINT k PRIMARY KEY (id);
        ALTER TABLE ONLY public.orders ADD CONSTRAINT f FOREIGN KEY (customer) REFERENCES public.customers;
        ALTER TABLE public.orders DROP COLUMN gone, ADD COLUMN at timestamptz NOT NULL;
        CREATE UNIQUE INDEX u ON public.orders USING btree (id);
        CREATE VIEW public.paid AS SELECT 1;
        """,
    )
    customers, orders = contract.schema
    assert summary(customers) == {"id": "integer required primary_key", "mood": "string Good it's bad"}
    assert summary(orders) == {
        "id": "string required unique format=uuid",
        "customer": "integer",
        "status": "string required new paid maxLength=8",
        "total": "number minimum=0 maximum=100",
        "code": "string pattern=^[A-Z]+$ minLength=3",
        "at": "timestamp required timezone=True",
    }
    assert (orders.fields["total"].description, orders.fields["status"].custom) == ("With tax.", {"default": "new"})
    assert orders.fields["customer"].extra == {"relationships": [{"to": "customers.id"}]}
    assert orders.quality[-1].arguments == {"properties": ["customer", "code"]}
    assert lost == [
        "orders.id: a computed default is not carried over",
        "orders: the check `total > customer` is kept only as text",
        ": `CREATE VIEW` is not carried over",
    ]


def test_other_dialects(imported):
    mysql = """CREATE TABLE `t` (`id` int unsigned NOT NULL AUTO_INCREMENT, `size` enum('S','M') COMMENT 'Of a shirt',
        PRIMARY KEY (`id`), UNIQUE KEY `u` (`size`), KEY `k` (`size`)) ENGINE=InnoDB COMMENT='Shirts';"""
    [table] = imported("t.sql", mysql)[0].schema
    assert summary(table) == {"id": "integer required primary_key", "size": "string unique S M"}
    assert (table.description, table.fields["size"].description) == ("Shirts", "Of a shirt")
    bigquery = "CREATE TABLE `p.d.t` (lines ARRAY<STRUCT<sku STRING>> OPTIONS (description='Bought'))"
    [table] = imported("t.sql", bigquery, "--dialect", "bigquery")[0].schema
    assert summary(table) == {"lines": "array", "lines.sku": "string"}
    assert table.fields["lines"].description == "Bought"


def test_dbt(imported):
    contract, lost = imported(
        "schema.yml",
        """
        models:
          - name: orders
            description: "{{ doc('orders') }}"
            columns:
              - {name: id, data_type: bigint, tests: [unique, not_null]}
              - name: status
                data_type: text
                meta: {contains_pii: true}
                data_tests:
                  - accepted_values: {arguments: {values: [new, paid]}}
                  - not_null: {config: {severity: warn}}
                  - my_test
              - name: total
                data_type: numeric
                data_tests: [{dbt_utils.accepted_range: {min_value: 0, inclusive: false}}]
        sources:
          - name: raw
            loaded_at_field: at
            freshness: {error_after: {count: 2, period: hour}}
            tables: [{name: events, columns: [{name: at, data_type: timestamp}]}]
        """,
    )
    orders, events = contract.schema
    assert summary(orders) == {
        "id": "integer required unique",
        "status": "string new paid",
        "total": "number exclusiveMinimum=0",
    }
    assert (orders.fields["status"].classification, events.physical_name) == ("pii", "raw.events")
    assert [(sla.value, sla.unit, sla.element) for sla in contract.slas] == [(2, "h", "events.at")]
    assert [one.split("`")[1] for one in lost] == ["doc()", "not_null", "my_test"]


def test_json_schema(imported):
    def paid_by(kind, **more):
        return {"properties": {"kind": {"const": kind}, **more}, "required": ["kind", *more]}

    own = {
        "at": {"type": "string", "format": "date-time"},
        "note": {"anyOf": [{"type": "string", "maxLength": 9}, {"type": "null"}]},
        "payment": {"oneOf": [paid_by("card", last4={"type": "string"}), paid_by("cash")]},
        "parent": {"$ref": "#"},
        "counts": {"type": "object", "additionalProperties": {"type": "integer"}, "propertyNames": {"maxLength": 2}},
    }
    base = {"properties": {"id": {"type": "integer", "minimum": 1}}, "required": ["id"]}
    schema = {
        "title": "order",
        "allOf": [{"$ref": "#/$defs/base"}],
        "properties": own,
        "required": ["at"],
        "$defs": {"base": base},
    }
    contract, lost = imported("order.json", schema)
    assert summary(contract.schema[0]) == {
        "at": "timestamp required timezone=True",
        "note": "string maxLength=9",
        "payment": "object",
        "payment.kind": "string required card cash",
        "payment.last4": "string",
        "parent": "object",
        "counts": "map",
        "id": "integer required minimum=1",
    }
    for words in ("payment: a contract has no unions", "parent: it holds itself", "counts: `propertyNames`"):
        assert any(words in one for one in lost)


AVRO = {
    "type": "record",
    "name": "Order",
    "namespace": "shop",
    "fields": [
        {"name": "id", "type": {"type": "string", "logicalType": "uuid"}},
        {"name": "at", "type": {"type": "long", "logicalType": "timestamp-millis"}},
        {"name": "total", "type": {"type": "bytes", "logicalType": "decimal", "precision": 9, "scale": 2}},
        {"name": "ratio", "type": ["null", "float"], "default": None},
        {"name": "state", "type": {"type": "enum", "name": "OrderState", "symbols": ["NEW"]}, "default": "NEW"},
        {
            "name": "lines",
            "type": {
                "type": "array",
                "items": {"type": "record", "name": "Line", "fields": [{"name": "n", "type": "int"}]},
            },
        },
        {"name": "labels", "type": {"type": "map", "values": "bytes"}},
    ],
}
PROTOBUF = """
    syntax = "proto3";
    package shop;
    import "google/protobuf/timestamp.proto";
    // An order.
    message Order {
      enum State { UNKNOWN = 0; PAID = 4; }
      message Line { fixed64 sku = 2; }
      sint32 delta = 7;
      optional float ratio = 1; // Of one.
      State state = 3;
      repeated Line lines = 4;
      map<int32, bytes> labels = 5;
      google.protobuf.Timestamp at = 6;
    }"""


@pytest.mark.parametrize(
    ("kind", "text"), [("avro", json.dumps(AVRO)), ("protobuf", PROTOBUF)], ids=["avro", "protobuf"]
)
def test_a_schema_comes_back_compatible(kind, text, imported):
    contract, lost = imported("order.txt", text)
    assert lost == []
    back = parse_schema(export(contract, kind).text, kind)
    assert compare(parse_schema(text, kind), back, "FULL_TRANSITIVE").problems == ()
    assert len(contract.schema[0].fields) == len(back.subjects()["shop.Order"].outline().children()) + 1


def test_ddl_comes_back_the_same(imported):
    first = export(read_contract((Path(__file__).parent / "orders.odcs.yaml").read_text()), "postgres").text
    second = export(imported("orders.sql", first)[0], "postgres").text
    # The two checks that count items and test a JSON type are kept only as text.
    differing = set(first.splitlines()[1:]) - set(second.splitlines())
    assert sorted(line.split()[0] for line in differing) == ['"address"', '"tags"']


def test_the_older_specification(imported):
    contract, lost = imported(
        "datacontract.yaml",
        """
        dataContractSpecification: 1.2.1
        id: urn:shop:orders
        info: {title: Orders, version: 2.0.0, owner: checkout, contact: {name: Ann, email: ann@example.com}}
        terms: {noticePeriod: P3M, billing: free}
        servers:
          live: {type: kafka, host: broker.invalid, topic: orders}
        models:
          orders:
            fields:
              id: {$ref: "#/definitions/id", primaryKey: true}
              email: {type: text, pii: true, required: true, maxLength: "80"}
            quality:
              - {type: sql, query: "select count(*) from {model}", mustBeGreaterThanOrEqualTo: 5}
        definitions:
          id: {type: string, format: uuid}
        servicelevels:
          freshness: {threshold: 25h, timestampField: orders.id}
        """,
    )
    [orders] = contract.schema
    assert (contract.id, contract.version, contract.team_name, contract.notice_days) == (
        "urn:shop:orders",
        "2.0.0",
        "checkout",
        90,
    )
    assert summary(orders) == {"id": "string primary_key format=uuid", "email": "string required maxLength=80"}
    assert (orders.fields["email"].classification, orders.quality[0].operator) == ("pii", "mustBeGreaterOrEqualTo")
    assert [(sla.property, sla.value, sla.unit) for sla in contract.slas] == [("freshness", 25, "h")]
    assert lost == ["terms: `billing` is not carried over", "servers.live: `topic` is not carried over"]


def test_every_older_contract_of_the_corpus_becomes_valid_odcs(corpus):
    official = json.loads((corpus / "odcs/schemas/odcs-v3.2.0.json").read_text())
    validator = jsonschema_rs.validator_for(official, validate_formats=False, offline=True)
    paths = sorted((corpus / "odcs/datacontract-cli/dcs").rglob("*.y*ml"))
    assert len(paths) > 50
    for path in paths:
        run = downwind("import", path)
        assert run.code == 0, run.err
        assert validator.is_valid(plain(parse(run.out))), path


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.sql", "select 1", "has no table"),
        ("a.avsc", "{", "a.avsc:1"),
        ("a.yaml", "kind: DataContract", "an ODCS contract already"),
        ("a.csv", "id,name\n1,a", "cannot be read as JSON Schema"),
    ],
)
def test_what_cannot_be_imported_is_said_in_a_sentence(name, text, words, tmp_path):
    (tmp_path / name).write_text(text)
    run = downwind("import", name, "-C", tmp_path)
    assert run.code == 2 and words in run.err


def test_a_contract_that_is_there_is_never_overwritten(tmp_path):
    (tmp_path / "a.sql").write_text("create table a (id int)")
    assert [downwind("import", "a.sql", "-o", "a.odcs.yaml", "-C", tmp_path).code for _ in range(2)] == [0, 2]


def test_dbt_doc_blocks_are_looked_up(imported, tmp_path):
    (tmp_path / "dbt_project.yml").write_text("name: shop\n")
    (tmp_path / "docs.md").write_text("{% docs orders %}\nOne order.\n{% enddocs %}\n")
    contract, lost = imported("schema.yml", "models:\n  - {name: orders, description: \"{{ doc('orders') }}\"}\n")
    assert (contract.schema[0].description, lost) == ("One order.", [])
