"""Each export is run in the tool that it is for."""

import datetime
import decimal
import io
import json
import os
import runpy
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
from downwind.contracts.read import ContractError, read_contract
from downwind.convert import EXPORTS
from downwind.convert.exporting import export
from downwind.model import yaml
from jsonschema import Draft202012Validator

import peers
from support import downwind

HERE = Path(__file__).parent
ORDERS, AWKWARD = HERE / "orders.odcs.yaml", HERE / "awkward.odcs.yaml"
TEXT = yaml.load(AWKWARD.read_text())["schema"][0]["description"]
GOOD = {
    "id": "3f2b8c1e-7a4d-4e6b-9c0a-5d1e2f3a4b5c",
    "customer_id": 1,
    "status": "paid",
    "total": 12.5,
    "coupon": "SPRING5",
    "placed_at": "2030-01-31T12:00:00Z",
    "tags": ["a"],
    "address": {"city": "Oslo"},
}
FAULTS = [
    {"id": "no uuid"},
    {"status": "lost"},
    {"status": None},
    {"total": -1},
    {"coupon": "spring5"},
    {"coupon": "MIDSUMMER5"},
    {"tags": ["a", "b", "c"]},
    {"address": []},
]


def exported(path, target, *options):
    run = downwind("export", path, "--to", target, "--format", "json", *options)
    assert run.code == 0, run.err
    return run.json["text"]


def losses(target):
    found = downwind("export", ORDERS, "--to", target, "--format", "json").json["losses"]
    return {f"{one['subject']}: {one['reason']}".removesuffix(" is not carried over") for one in found}


@pytest.fixture(scope="module")
def contracts(corpus):
    """Every contract of the corpus that has a field."""
    found = []
    for path in sorted((corpus / "odcs").rglob("*.y*ml")):
        with suppress(ContractError):
            found.append(read_contract(path.read_text(), path.name))
    return [one for one in found if any(each.name and each.properties for each in one.schema)]


@pytest.fixture(scope="module")
def database(postgres_server):
    with postgres_server.connect(postgres_server.database()) as connection:
        yield connection


def test_postgres_takes_the_ddl_and_rejects_bad_rows(database):
    import psycopg

    def insert(row):
        statement = "insert into shop.orders select * from jsonb_populate_record(null::shop.orders, %s)"
        database.execute(statement, [json.dumps(row)])

    with database.transaction(force_rollback=True):
        database.execute(exported(ORDERS, "postgres") + "insert into customers values (1);")
        for fault in [*FAULTS, {"customer_id": 2}]:
            with pytest.raises((psycopg.IntegrityError, psycopg.DataError)), database.transaction():
                insert(GOOD | fault)
        insert(GOOD)
        with pytest.raises(psycopg.errors.UniqueViolation):
            insert(GOOD)


def test_postgres_keeps_text_as_text(database):
    with database.transaction(force_rollback=True):
        database.execute(exported(AWKWARD, "postgres"))
        table = '"2nd ""order""; drop table x"'
        insert = f'insert into {table} (class, "first name") values (%s, %s) returning model_config'
        assert database.execute(insert, ["it's", "\\"]).fetchone() == (TEXT,)
        assert database.execute("select obj_description(%s::regclass)", [table]).fetchone() == (TEXT,)


def test_postgres_takes_the_corpus(database, contracts):
    for contract in contracts:
        with database.transaction(force_rollback=True):
            database.execute(export(contract, "postgres").text)
            tables = "select count(*) from pg_tables where schemaname not in ('pg_catalog', 'information_schema')"
            assert database.execute(tables).fetchone()[0], contract.path


def test_json_schema():
    validator = Draft202012Validator(
        json.loads(exported(ORDERS, "jsonschema", "--name", "orders")),
        format_checker=Draft202012Validator.FORMAT_CHECKER,
    )
    assert validator.is_valid(GOOD)
    assert [fault for fault in FAULTS if validator.is_valid(GOOD | fault)] == []
    Draft202012Validator.check_schema(json.loads(exported(AWKWARD, "jsonschema")))


def test_avro():
    fastavro = pytest.importorskip("fastavro", reason="fastavro is not installed")
    schema = fastavro.parse_schema(json.loads(exported(ORDERS, "avro", "--name", "orders")))
    row = GOOD | {"total": decimal.Decimal("12.50"), "placed_at": datetime.datetime.fromisoformat(GOOD["placed_at"])}
    fastavro.schemaless_writer(data := io.BytesIO(), schema, row)
    read = fastavro.schemaless_reader(io.BytesIO(data.getvalue()), schema)
    assert read | {"id": str(read["id"])} == row | {"gift": False}
    assert not fastavro.validate(row | {"status": "lost"}, schema, raise_errors=False)
    assert fastavro.parse_schema(json.loads(exported(AWKWARD, "avro")))["doc"] == TEXT


def test_protobuf(tmp_path):
    orders = peers.compiled_protobuf(tmp_path, exported(ORDERS, "protobuf"))("Orders")
    from google.protobuf import json_format

    row = GOOD | {"status": "STATUS_PAID", "total": "12.50", "customer_id": "1"}
    read = orders.FromString(json_format.ParseDict(row, orders()).SerializeToString())
    assert json_format.MessageToDict(read, preserving_proto_field_name=True) == row
    awkward = peers.compiled_protobuf(tmp_path, exported(AWKWARD, "protobuf"))("F2ndOrderDropTableX")
    assert len(awkward.DESCRIPTOR.fields) == 13


def models(folder, text):
    pytest.importorskip("pydantic", reason="pydantic is not installed")
    (folder / "models.py").write_text(text)
    return runpy.run_path(str(folder / "models.py"))


def test_pydantic(tmp_path):
    orders = models(tmp_path, exported(ORDERS, "pydantic"))["Orders"]
    assert orders.model_validate(GOOD).address.city == "Oslo"
    for fault in [*FAULTS, {"placed_at": "2030-01-31T12:00:00"}, {"total": "1.005"}]:
        with pytest.raises(ValueError, match=next(iter(fault))):
            orders.model_validate(GOOD | fault)
    awkward = models(tmp_path, exported(AWKWARD, "pydantic"))["F2ndOrderDropTableX"]
    row = {"class": "it's", "first name": "\\", "名前": "a", "datetime": "2030-01-01", "date": "2030-01-02"}
    read = awkward.model_validate(row).model_dump(mode="json", by_alias=True, exclude_none=True)
    assert read == row | {"model_config": TEXT}


@pytest.mark.slow
def test_libraries_take_a_third_of_the_corpus(contracts, tmp_path):
    fastavro = pytest.importorskip("fastavro", reason="fastavro is not installed")
    for contract in contracts[::3]:
        assert fastavro.parse_schema(json.loads(export(contract, "avro").text)), contract.path
        Draft202012Validator.check_schema(json.loads(export(contract, "jsonschema").text))
        peers.compiled_protobuf(tmp_path, export(contract, "protobuf").text)
        classes = [one for one in models(tmp_path, export(contract, "pydantic").text).values() if isinstance(one, type)]
        assert classes and all(one.model_json_schema() for one in classes), contract.path
        assert not [loss for loss in export(contract, "markdown").losses if "carried over" in loss.reason]


@pytest.mark.slow
def test_zod(tmp_path):
    (tmp_path / "node_modules").symlink_to(peers.needs_zod())
    for name, path in (("orders", ORDERS), ("awkward", AWKWARD)):
        (tmp_path / f"{name}.ts").write_text(exported(path, "zod"))
    options = ["--strict", "--skipLibCheck", "--module", "node16", "--target", "es2022", "--lib", "es2022"]
    built = subprocess.run(
        ["node", "node_modules/typescript/bin/tsc", *options, "orders.ts", "awkward.ts"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
    )
    assert built.returncode == 0, built.stdout
    script = """
        const { Orders } = require("./orders.js"), { F2ndOrderDropTableX } = require("./awkward.js");
        const taken = JSON.parse(process.argv[1]).map((row) => Orders.safeParse(row).success);
        console.log(JSON.stringify([taken, F2ndOrderDropTableX.description]));"""
    rows = json.dumps([GOOD, *(GOOD | fault for fault in FAULTS)])
    done = subprocess.run(["node", "-e", script, rows], cwd=tmp_path, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout) == [[True] + [False] * len(FAULTS), TEXT]


@pytest.mark.slow
def test_dbt_enforces_the_contract_and_runs_the_tests(tmp_path):
    dbt = peers.needs_dbt()
    awkward = exported(AWKWARD, "dbt")
    [model] = yaml.load(awkward)["models"]
    nulls = ", ".join(f'null::{one["data_type"]} as "{one["name"]}"' for one in model["columns"][1:])
    files = {
        "dbt_project.yml": "name: shop\nprofile: shop\n",
        "profiles.yml": "shop: {target: t, outputs: {t: {type: duckdb, path: shop.duckdb}}}\n",
        "models/orders.yml": exported(ORDERS, "dbt"),
        "models/customers.sql": "select 1::bigint as id",
        "models/orders.sql": f"""select '{GOOD["id"]}'::uuid as id, 1::bigint as customer_id, 'lost' as status,
            1::numeric(12, 2) as total, 'A1' as coupon, now() as placed_at, true as gift, ['a'] as tags, '{{}}'::json as address""",
        "models/awkward.yml": awkward,
        f"models/{model['name']}.sql": f"select 'it''s' as class, {nulls}",
        "models/wrong.yml": exported(ORDERS, "dbt", "--name", "customers").replace("name: customers", "name: wrong"),
        "models/wrong.sql": "select 'one' as id",
    }
    (tmp_path / "models").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    quiet = os.environ | {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    done = subprocess.run(
        [dbt, "build", "--profiles-dir", "."], cwd=tmp_path, env=quiet, capture_output=True, text=True
    )
    assert (tmp_path / "target/run_results.json").exists(), done.stdout
    results = json.loads((tmp_path / "target/run_results.json").read_text())["results"]
    failed = {one["unique_id"].split(".")[2]: one for one in results if one["status"] in ("error", "fail")}
    assert failed.keys() == {"wrong", "accepted_values_orders_status__placed__paid"}, done.stdout
    assert "enforced contract" in failed["wrong"]["message"]
    manifest = tmp_path / "target/manifest.json"
    assert json.loads(manifest.read_text())["nodes"][f"model.shop.{model['name']}"]["description"] == TEXT

    # The manifest that dbt wrote gives the contract back.
    fields = read_contract(downwind("import", manifest, "--name", "orders").out).schema[0].fields
    assert (fields["status"].enum, fields["id"].primary_key, fields["total"].options) == (
        ("placed", "paid"),
        True,
        {"minimum": 0},
    )


def test_markdown(golden):
    golden(HERE / "orders.md", exported(ORDERS, "markdown"))
    markdown_it = pytest.importorskip("markdown_it", reason="markdown-it-py is not installed")
    tokens = markdown_it.MarkdownIt("commonmark").enable("table").parse(exported(AWKWARD, "markdown"))
    inline = [child for token in tokens for child in token.children or ()]
    assert {(child.type, child.content) for child in inline if child.type != "text"} <= {("html_inline", "<br>")}
    assert " ".join(TEXT.split()) in [child.content for child in inline]


@pytest.mark.parametrize("target", sorted(set(EXPORTS) - {"markdown"}))
def test_promises_that_a_format_cannot_hold_are_listed(target):
    assert {": `slaProperties`", "shop.orders: `quality`"} <= losses(target)
    assert ("shop.orders.coupon: `classification`" in losses(target)) == (target != "dbt")
    assert ("shop.orders.coupon: `pattern`" in losses(target)) == (target in ("avro", "protobuf", "dbt"))


def test_losses_stay_out_of_stdout(tmp_path):
    run = downwind("export", ORDERS, "--to", "avro", "-o", "orders.avsc", "-C", tmp_path)
    assert (run.code, run.out) == (0, "")
    assert "`pattern` is not carried over: shop.orders.coupon" in run.err
    assert (tmp_path / "orders.avsc").read_text() == downwind("export", ORDERS, "--to", "avro").out


def test_the_output_is_utf8_in_any_locale():
    command = [sys.executable, "-m", "downwind", "export", AWKWARD, "--to", "postgres"]
    done = subprocess.run(command, env=os.environ | {"PYTHONIOENCODING": "ascii"}, capture_output=True, check=True)
    assert '"größe"' in done.stdout.decode()


def test_a_wrong_name_gets_near_misses():
    run = downwind("export", ORDERS, "--to", "avro", "--name", "order")
    assert run.code == 2 and "Did you mean `orders`?" in run.err
