"""OpenLineage in and out: real events, the stock client's, and ours against the specification."""

import json
import random
import uuid

import pytest
from downwind.operate.ingest import take_events
from downwind.sources.runtime.openlineage import links_of, read_event
from downwind.store.database import Store

from support import Repo

DDL = "create table orders (id bigint, user_id bigint, total numeric);"
DB = "postgres://db:5432"


def graph(repo, *args):
    found = repo.run("scan", "--format", "json", *args).json
    for edge in found["edges"]:
        edge["seen"].pop("source")
    return found


def event(kind="COMPLETE", run=1, day=1, inputs=("shop.public.orders",), output="shop.marts.spend", **facets):
    return {
        "eventTime": f"2030-03-{day:02}T09:00:00Z",
        "eventType": kind,
        "run": {"runId": str(uuid.UUID(int=run))},
        "job": {"namespace": "spark", "name": "spend"},
        "inputs": [{"namespace": DB, "name": name} for name in inputs],
        "outputs": [{"namespace": DB, "name": output, "facets": facets}],
    }


def fed(field, key="inputFields"):
    return {
        "fields": {"who": {key: [{"namespace": DB, "name": "shop.public.orders", "field": field, "type": "DATASET"}]}}
    }


def ingest(repo, *events):
    run = repo.write({"events.jsonl": "".join(json.dumps(one) + "\n" for one in events)}).run(
        "ingest", "events.jsonl", "--strict"
    )
    assert run.code == 0, run.out + run.err
    return repo


@pytest.fixture
def shop(repo):
    return repo.commit({"db/V1__orders.sql": DDL})


def test_the_corpus_twice_and_in_any_order(repo, corpus, tmp_path, store_location):
    folder, store = corpus / "openlineage" / "events", ("--store", store_location)
    found = repo.run("ingest", folder, "--format", "json", *store).json
    assert (found["counts"]["events"], found["blind_spots"]) == (65, [])
    first = graph(repo, *store)
    repo.run("ingest", folder, *store)
    assert graph(repo, *store) == first
    texts = [
        text
        for path in sorted(folder.glob("*/*"))
        for text in (path.read_text().splitlines() if path.suffix == ".jsonl" else [path.read_text()])
    ]
    events = list(map(json.loads, texts)) * 2
    random.Random(1).shuffle(events)
    with Store(tmp_path / "other.sqlite") as other:
        for one in events:
            assert take_events(other, [one]).bad_lines == []
    assert graph(repo, "--store", tmp_path / "other.sqlite") == first
    edges = {
        (e["source"]["asset"], e["source"]["field"], e["target"]["asset"], e["target"]["field"]) for e in first["edges"]
    }
    assert ("hive:default.cll_source1", "a", "hive:default.tbl1", "ident") in edges
    assert ("file:gs://mock-bucket/test.csv", "a", "bigquery:mock-project.test.upload", "a") in edges
    assert first["blind_spots"] == []
    assert [one["name"] for one in repo.run("status", "--format", "json", *store).json["causes"]] == [
        "shop.main.stg_orders"
    ]


def test_the_standards_examples_of_the_lineage_facet(repo, corpus):
    for number, path in enumerate(sorted((corpus / "openlineage/facet-examples/LineageFacet").iterdir())):
        facet = json.loads(path.read_text())
        one = event(inputs=["never.linked"], output="t", **({} if "entries" in facet["lineage"] else facet))
        one["job"] = {"namespace": "n", "name": f"j{number}", "facets": facet if "entries" in facet["lineage"] else {}}
        ingest(repo, one)
    assert {
        "customers.id > t.customer_id",
        "orders.customer_id > enriched_orders.customer_segment",
        "transform > load",
    } <= repo.edges()
    assert not any("linked" in edge for edge in repo.edges())


def test_the_stock_clients_events(shop, monkeypatch):
    pytest.importorskip("openlineage.client", reason="openlineage-python is not installed")
    from openlineage.client import OpenLineageClient
    from openlineage.client import event_v2 as ol
    from openlineage.client.facet_v2 import column_lineage_dataset as lineage
    from openlineage.client.facet_v2 import ownership_job
    from openlineage.client.transport.file import FileConfig, FileTransport

    client = OpenLineageClient(
        transport=FileTransport(FileConfig(log_file_path=str(shop.root / "e.jsonl"), append=True))
    )
    facet = lineage.ColumnLineageDatasetFacet(
        {"who": lineage.Fields([lineage.InputField(DB, "shop.public.orders", "user_id")])}
    )
    job = ol.Job("airflow", "spend", {"ownership": ownership_job.OwnershipJobFacet([ownership_job.Owner("team:ml")])})
    common = {"eventTime": "2030-03-01T09:00:00Z", "run": ol.Run(str(uuid.uuid4())), "job": job}
    client.emit(ol.RunEvent(eventType=ol.RunState.START, inputs=[ol.InputDataset(DB, "shop.public.orders")], **common))
    client.emit(
        ol.RunEvent(
            eventType=ol.RunState.COMPLETE,
            outputs=[ol.OutputDataset("s3://lake", "spend", facets={"columnLineage": facet})],
            **common,
        )
    )
    client.emit(ol.DatasetEvent(eventTime=common["eventTime"], dataset=ol.StaticDataset("kafka://k:9092", "clicks")))
    assert shop.run("ingest", "e.jsonl", "--format", "json").json["counts"]["events"] == 3
    [finding] = shop.write({"db/V2__drop.sql": "alter table orders drop column user_id"}).check()["findings"]
    assert [(one["name"], one["owners"]) for one in finding["readers"]] == [("s3://lake/spend", ["team:ml"])]


def test_which_lineage_stands(shop):
    assert ingest(shop, event(columnLineage=fed("user_id"))).edges() == {"orders.user_id > spend.who"}
    # A run that has only begun says less, and does not replace it.
    assert ingest(shop, event("START", run=2, day=2)).edges() == {"orders.user_id > spend.who"}
    later = event(run=2, day=3, columnLineage=fed("total"), lineage=fed("id", "inputs"))
    assert ingest(shop, later).edges() == {"orders.id > spend.who"}
    assert ingest(shop, event("OTHER", run=2, day=4, lineage={"_deleted": True})).edges() == {
        "orders.total > spend.who"
    }


def test_code_joins_a_table_that_only_a_job_makes(shop):
    ingest(shop.write({"top.sql": "select who from marts.spend"}), event(columnLineage=fed("user_id")))
    assert [one["name"] for one in shop.run("impact", "orders.user_id", "--format", "json").json["assets"]] == [
        "shop.marts.spend",
        "top",
    ]


def test_a_jobs_sql_names_its_columns(shop):
    one = event()
    one["job"]["facets"] = {"sql": {"query": "insert into marts.spend select id from orders where user_id = 4711"}}
    ingest(shop, one).write({"db/V2__drop.sql": "alter table orders drop column user_id"})
    assert [r["name"] for f in shop.check()["findings"] for r in f["readers"]] == ["spark/spend"]


def test_a_job_that_fails_leaves_what_it_makes_stale(shop):
    failed = event("FAIL", run=2, day=2) | {"inputs": [], "outputs": []}
    ingest(shop.write({"top.sql": "select who from marts.spend"}), event(), failed)
    assert {one["name"]: one["state"] for one in shop.run("status", "--format", "json").json["assets"]} == {
        "shop.marts.spend": "stale",
        "top": "stale",
    }
    assert ingest(shop, event(run=3, day=3)).run("status", "--strict").code == 0


@pytest.mark.parametrize("indent", [None, 2])
def test_a_bad_event_is_reported_and_the_rest_is_kept(shop, indent):
    texts = [json.dumps(event(run=n, output=f"t{n}"), indent=indent) for n in range(5)]
    texts[1], texts[3] = texts[1][:-40], json.dumps({"eventTime": "soon"}, indent=indent)
    starts = [1 + sum(text.count("\n") + 1 for text in texts[:index]) for index in (1, 3)]
    found = shop.write({"e.json": "\n".join(texts)}).run("ingest", "e.json", "--format", "json").json
    assert [one["at"]["line"] for one in found["blind_spots"]] == starts
    assert shop.edges() == {"orders > t0", "orders > t2", "orders > t4"}


def test_our_events_validate_and_can_be_read_back(working_shop, corpus, tmp_path, receiver, monkeypatch):
    import jsonschema
    import referencing

    schemas = [json.loads(path.read_text()) for path in (corpus / "openlineage" / "spec").rglob("*.json")]
    registry = referencing.Registry().with_resources(
        (one["$id"], referencing.Resource.from_contents(one)) for one in schemas
    )

    def validate(value):
        if isinstance(value, dict) and (url := value.get("schemaURL") or value.get("_schemaURL")):
            checker = jsonschema.Draft202012Validator.FORMAT_CHECKER
            for ref in (url, url.partition("#")[0]) if "schemaURL" in value else (url,):
                jsonschema.Draft202012Validator({"$ref": ref}, registry=registry, format_checker=checker).validate(
                    value
                )
            seen.add(url.rpartition("/")[2])
        for inner in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            validate(inner)

    shop, seen = working_shop.repo, set()
    assert shop.run("export", "--to", "openlineage", "-o", tmp_path / "ours.jsonl").code == 0
    events = [json.loads(line) for line in (tmp_path / "ours.jsonl").read_text().splitlines()]
    validate(events)
    assert {
        "RunEvent",
        "JobEvent",
        "DatasetEvent",
        "ColumnLineageDatasetFacet",
        "OwnershipDatasetFacet",
        "DataQualityAssertionsDatasetFacet",
    } <= seen
    other = Repo(tmp_path / "other")
    assert other.run("ingest", tmp_path / "ours.jsonl", "--strict").code == 0
    assert {
        "stg_checkouts.amount_cents > revenue_by_channel.revenue",
        "checkouts.payload.user_id > stg_checkouts.user_id",
    } <= other.edges()
    monkeypatch.setenv("OPENLINEAGE_API_KEY", "key")
    receiver.statuses += [503]
    assert shop.run("export", "--to", "openlineage", "-o", receiver.url).code == 0
    assert [post.body for post in receiver.posts] == events
    assert (receiver.posts[0].path, receiver.posts[0].headers["Authorization"]) == ("/api/v1/lineage", "Bearer key")
    receiver.statuses += [200, 401]
    assert "1 of" in shop.run("export", "--to", "openlineage", "-o", receiver.url).err


def test_a_bad_item_of_an_array_on_one_line_loses_only_itself(shop):
    shop.write({"e.json": json.dumps([event(output="t0"), None, event(run=2, output="t2")])})
    assert len(shop.run("ingest", "e.json", "--format", "json").json["blind_spots"]) == 1
    assert shop.edges() == {"orders > t0", "orders > t2"}


def test_a_job_that_only_tests_a_table_is_no_reader(shop):
    one = event() | {"outputs": []}
    one["inputs"][0]["inputFacets"] = {
        "dataQualityAssertions": {"assertions": [{"assertion": "unique", "success": False}]}
    }
    assert ingest(shop, one).run("status", "--strict").code == 1
    assert shop.write({"db/V2__drop.sql": "drop table orders"}).verdict() == []


def test_drops_wide_inputs_and_checks_with_one_name():
    def dataset(name, **facets):
        return {"namespace": "postgres://db", "name": name, "facets": facets}

    checks = [{"assertion": "custom_sql", "success": success} for success in (True, False, True)]
    wide = {"inputs": [{"type": "DATASET", "namespace": "postgres://db", "name": "a", "field": "x"}]}
    told = read_event({
        "eventTime": "2030-03-01T09:00:00Z",
        "job": {"namespace": "n", "name": "j"},
        "inputs": [dataset("a", dataQualityAssertions={"assertions": checks})],
        "outputs": [dataset("b", lineage=wide), dataset("old", lifecycleStateChange={"lifecycleStateChange": "DROP"})],
    })  # fmt: skip
    assert [(one.field, one.target.name, one.use) for one in links_of(told.job, told.told)] == [("x", "b", "filter")]
    assert [ok for *_, ok in told.assertions] == [False]
