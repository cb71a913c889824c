"""No literal of a reading line reaches published facts, a hub or another repository, and the gate still works."""

import json
import random
import re
import string

import pytest

import hubs
from operating import HEAD
from support import Repo

TABLE = {"db.sql": "create table orders (id int, total int, note text);"}
#: Each `@@` is a random text, each `##` a random number, and each line with `total` reads it.
READERS = {
    "job.py": '''
        import pandas as pd
        import psycopg

        def load(cursor):
            a = pd.read_sql("select total from orders where note = '@@' and id > ##", "postgresql://etl:@@@db/x")  # @@
            b = pd.read_sql("""
                select id,
                total from orders where note in ('@@', '@@') -- @@
                and total > ##""", psycopg.connect(user="@@", port=##)); print(b"@@", f"@@{a}@@")
            pd.read_csv("https://ann:@@@files.example/a.csv?sig=@@")["size"]
            cursor.execute("select total from orders where note = %s", ['@@', r'@@', ##.##])
        ''',
    "web/job.ts": """
        import { Pool } from "pg";
        export async function load(x) {
          await new Pool({ password: "@@" }).query(`select total from orders where note = '@@' and id = $1`, [##, '@@']); // @@
          await new Pool().query("select total from orders", [`@@${x}@@`, /x@@/]); /* @@ */
        }
        """,
    "svc/job.go": """
        package main

        import "database/sql"

        func load(db *sql.DB) {
            db.Query(`select total from orders where note = '@@' and id = $1`, ##, "@@") // @@
        }
        """,
    "app/Job.java": '''
        import java.sql.*;
        class Job {
          void load() throws Exception {
            DriverManager.getConnection("@@").prepareStatement("select total from orders where note = '@@'"); // @@
            DriverManager.getConnection("x").prepareStatement("""
              select total from orders where note = '@@' and id = ##""", ##L, "@@");
          }
        }
        ''',
    "report.sql": """
        select total * ##, $q$@@$q$ as a, E'@@' as b from orders where note = '@@
        @@' and total > ## /* @@ */ -- @@
        """,
    "broken.sql": "select total from orders where note = 'a' '@@' '@@' order '@@'; '@@' ##;",
    "templates/order.html": """<td title="@@">@@ {{ order.total|add:## }} <!-- @@ --> {% if a == '@@' %}</td>""",
    "app/order.rb": """puts order.total, '@@', "@@#{order.id}", %w[@@], ##, :@@ # @@""",
    "app/Order.cs": 'var a = Send(order.total, @"@@", ##m); /* @@ */',
    "app/orders.xml": '<result column="total" table="orders" value="@@">@@</result>',
    "app/export.yml": "- {table: orders, column: total, to: '@@', note: x@@} # @@",
    "dbt/dbt_project.yml": "name: mart",
    "dbt/models/s.yml": "sources: [{name: app, schema: public, tables: [{name: orders}]}]",
    "dbt/models/mart.sql": """select total, '{{ var("a", "@@") }}' as x {# @@ #} from {{ source('app', 'orders') }}""",
    "look/orders.view.lkml": """
        view: sales {
          sql_table_name: public.orders ;;
          dimension: big { sql: ${TABLE}.total > ## and ${TABLE}.note = '@@' ;; description: "@@" } # @@
        }
        """,
}
READING = {"job.py", "web/job.ts", "svc/job.go", "app/Job.java", "report.sql", "dbt/models/mart.sql"}
UNPARSED = {"templates/order.html", "app/order.rb", "app/Order.cs"}


def planted(seed):
    """The files, and the pieces of their literals."""
    chance, pieces = random.Random(seed), []

    def literal(found):
        alphabet = string.digits[1:] if found[0] == "##" else chance.choice([string.ascii_lowercase, string.hexdigits])
        words = ["".join(chance.choices(alphabet, k=9)) for _ in range(1 if found[0] == "##" else chance.randint(1, 3))]
        pieces.extend(words)
        return chance.choice("-_.=:,!" + " " * ("://" not in found.string[: found.start()].rpartition('"')[2])).join(
            words
        )

    return {name: re.sub("@@|##", literal, text) for name, text in READERS.items()}, pieces


def unpacked(page):
    return "".join(hubs.packs(page))


def reports(repo, how):
    """All that a producer says when it drops the column."""
    repo.commit(TABLE | {"downwind.toml": f'[[repos]]\nname = "readers"\n{how}\n'}).edit("db.sql", "total int, ", "")
    report, wanted = repo.check(), READING | (UNPARSED if how.startswith("path") else set())
    lines = [one for finding in report["findings"] for one in finding["readers"]]
    assert {one["at"]["path"] for one in lines} >= wanted and all("total" in one["code"].lower() for one in lines)
    assert repo.run("map", "-o", "../map.html").code == 0
    said = [repo.run("check", "--all", "--format", form).out for form in ("text", "markdown", "sarif")]
    return "".join([json.dumps(report), *said, unpacked((repo.root.parent / "map.html").read_text())])


@pytest.fixture(scope="module")
def hub(tmp_path_factory):
    with hubs.on_sqlite(tmp_path_factory.mktemp("hub")) as shared:
        yield shared


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_no_planted_literal_travels(seed, tmp_path, repo, hub):
    files, pieces = planted(seed)
    readers = Repo(tmp_path / "readers").commit(files)
    hub.ask("DELETE /api/v1/repos/readers/facts")
    assert [readers.run("publish", to, "--code").code for to in ("../facts.json", hub.url)] == [0, 0]
    seen = {
        "facts": (tmp_path / "facts.json").read_text(),
        "the hub's map": unpacked(hub.ask("GET /map").body.decode()),
        "the hub's API": str([hub.ok(f"GET /api/v1/{path}") for path in ("facts", "graph", "status")]),
        "reports": reports(repo, ['path = "../readers"', 'facts = "../facts.json"', f'facts = "{hub.url}"'][seed % 3]),
    }
    assert {where: found for where, text in seen.items() if (found := [one for one in pieces if one in text])} == {}


def test_facts_from_before_redaction_are_redacted_when_shown(tmp_path, repo):
    files, pieces = planted(0)
    assert Repo(tmp_path / "readers").commit(files).run("publish", "../facts.json").code == 0
    facts = json.loads((tmp_path / "facts.json").read_text())
    del facts["redacted"]
    for path, lines in facts["lines"].items():
        source = (tmp_path / "readers" / path).read_text().split("\n")
        lines.update({number: source[int(number) - 1].strip()[:200] for number in lines})
    (tmp_path / "facts.json").write_text(json.dumps(facts))
    assert len([one for one in pieces if one in json.dumps(facts)]) > 40
    said = reports(repo, 'facts = "../facts.json"')
    assert [one for one in pieces if one in said] == []


def test_a_filter_on_an_events_type_is_still_checked(tmp_path, repo):
    worker = """
        import json
        from kafka import KafkaConsumer

        for message in KafkaConsumer("orders"):
            event = json.loads(message.value)
            if event["type"] == "paid" and event["payer"] != "ann@example.com":
                pass
            if event["type"] == "paid":
                print(event.get("user_id"), "hunter")
    """
    assert Repo(tmp_path / "readers").commit({"worker.py": worker}).run("publish", "../facts.json").code == 0
    assert not re.search("ann@|hunter", (tmp_path / "facts.json").read_text())
    sends = "".join(
        f'def {kind}(p):\n    KafkaProducer().send("orders", {{"type": "{kind}", "payer": p, "user_id": p.{kind}}})\n'
        for kind in ("paid", "refunded")
    )
    config = '[[repos]]\nname = "readers"\nfacts = "../facts.json"'
    repo.commit({"shop.py": f"from kafka import KafkaProducer\n{sends}", "downwind.toml": config})
    assert repo.edit("shop.py", '"user_id": p.refunded', '"id": p.refunded').check()["ok"]
    assert not repo.edit("shop.py", '"user_id": p.paid', '"id": p.paid').check()["ok"]


def test_an_incident_cites_another_repositorys_commit_without_its_literals(tmp_path, repo):
    view = "create table t (id int, note text);\ncreate view orders as select id + length('{}') as total from t;"
    Repo(tmp_path / "readers").commit({"db.sql": view.format("a")}).commit({"db.sql": view.format("hunter")})
    repo.commit(
        {"q.sql": "select total from orders", "downwind.toml": '[[repos]]\nname = "readers"\npath = "../readers"'}
    )
    said = repo.run("incident", "orders.total", "--since", "2020-01-01T00:00:00Z").out
    assert "length('***')" in said and "hunter" not in said


def test_a_repositorys_own_reports_hide_credentials_and_classified_values(repo):
    contract = HEAD.format("orders") + "schema: [{name: orders, properties: [{name: note, classification: pii}]}]"
    repo.commit(
        TABLE
        | {
            "orders.odcs.yaml": contract,
            "a.sql": "create view a as select note as remark from orders",
            "b.sql": "select total from orders, a where remark = 'hunter'",
            "c.sql": "select total from orders where id = 4711",
            "d.py": 'import pandas as pd\npd.read_sql("select total from orders", "postgresql://etl:hunter@db/x")',
        }
    ).edit("db.sql", "total int, ", "")
    assert {one["at"]["path"]: one["code"] for one in repo.check()["findings"][0]["readers"]} == {
        "b.sql": "select total from orders, a where remark = '***'",
        "c.sql": "select total from orders where id = 4711",
        "d.py": 'pd.read_sql("select total from orders", "***")',
    }
    assert repo.run("map", "-o", "../map.html", "--base", "HEAD").code == 0
    said = repo.run("lint").out + unpacked((repo.root.parent / "map.html").read_text())
    assert "remark = '***'" in said and "hunter" not in said
