"""Sound changes pass, and a break is laid at the line that caused it."""

import json
import re

import pytest
from downwind.sources.code.languages import front_end_for

GO = {"go.mod": "module example.com/shop"}


def engines(tables, **steps):
    """A full schema and upgrade scripts for each of three engines."""
    files = {"LATEST.sql": tables} | {f"0.{name[1:]}/00__step.sql": sql for name, sql in steps.items()}
    return {f"db/migration/{one}/{name}": sql for one in ("postgres", "mysql", "sqlite") for name, sql in files.items()}


BOOKS = "create table books (id int, isbn text, shelf text);\ncreate table loans (id int, day date);"
ISBN = "delete from loans; alter table books add column code text; alter table books rename column code to isbn;"
MOVED = BOOKS.replace("shelf", "place")
FILL = "alter table books add column place text; update books set place = shelf; alter table books drop column shelf;"
REBUILD = """
    alter table books rename to old_books;
    create table books (id int, isbn text, place text);
    insert into books (id, isbn, place) select id, isbn, shelf from old_books;
    drop table old_books;
"""


@pytest.mark.parametrize(
    ("tables", "step"),
    [
        (MOVED, FILL),
        (MOVED, REBUILD),
        (MOVED, "update books set shelf = isbn; alter table books rename column shelf to place;"),
        (BOOKS.partition("\n")[0], "update books set id = (select max(id) from loans); drop table loans;"),
        (BOOKS.replace("loans", "lent"), "update loans set day = null; alter table loans rename to lent;"),
    ],
)
def test_a_full_schema_is_the_end_state_of_the_scripts_beside_it(tables, step, repo):
    repo.commit(engines(BOOKS, v1=ISBN) | {"db/migration/postgres/r.sql": "select isbn from books"})
    assert repo.write(engines(tables, v2=step)).verdict() == []


@pytest.mark.parametrize("change", [engines(MOVED, v2=FILL), engines(BOOKS, v2=FILL), engines(MOVED)])
@pytest.mark.parametrize("first", [ISBN, "create table books (id int, isbn text, shelf text);"])
def test_a_column_that_the_schema_or_the_scripts_lose_is_gone(first, change, repo):
    repo.commit(engines(BOOKS, v1=first) | {"db/migration/postgres/r.sql": "select shelf from books"})
    [finding] = [one for one in repo.write(change).check()["findings"] if one["level"] == "error"]
    assert (finding["field"], finding["readers"][0]["at"]["path"]) == ("shelf", "db/migration/postgres/r.sql")


def test_a_new_script_beside_a_full_schema_is_still_checked(repo):
    repo.commit(engines(BOOKS, v1=ISBN)).write(engines(MOVED, v2=FILL.replace("= shelf", "= shelve")))
    assert {one["rule"] for one in repo.check()["findings"]} == {"field-unknown"}


def test_a_dump_that_lags_behind_holds_nothing_back(repo):
    repo.commit({"db/schema.sql": BOOKS, "db/migrations/1_a.sql": BOOKS})
    repo.write({"db/migrations/2_b.sql": "alter table books add title text", "r.sql": "select title from books"})
    assert repo.verdict() == []


def test_a_column_that_only_the_full_schema_gains(repo):
    repo.commit({"db/schema.sql": BOOKS, "db/migrations/1_a.sql": BOOKS})
    repo.edit("db/schema.sql", "shelf text", "shelf text, title text").write({"r.sql": "select title from books"})
    assert repo.verdict() == ["warning migration-missing public.books.title at db/schema.sql:1"]


def test_scripts_that_are_numbered_at_their_end(repo):
    steps = {f"db/schema_version_{n}.sql": sql for n, sql in ((9, BOOKS), (10, "update books set shelf = 'a'"))}
    assert repo.commit(steps).write({"db/schema_version_11.sql": "alter table books drop shelf"}).verdict() == []


def go(name, sql):
    return f'package db\nimport "database/sql"\nfunc {name}(tx *sql.Tx) {{\n\ttx.Exec("{sql}")\n}}\n'


def one_file(*steps):
    return {"db/migrations.go": go(*steps[0]) + "".join(go(*one).split("\n", 2)[2] for one in steps[1:])}


def numbered(*steps):
    return {f"db/migrations/{number}_step.go": go(*one) for number, one in enumerate(steps, 8)}


@pytest.mark.parametrize("layout", [one_file, numbered])
@pytest.mark.parametrize(
    ("step", "rules"),
    [
        (("third", "drop table loans"), ["asset-removed"]),
        (("third", "alter table loans drop column note"), []),
        (("down3", "drop table loans"), []),
        (("resetAll", "drop table loans"), []),
    ],
)
def test_home_made_migrations_drop_tables_and_read_nothing(layout, step, rules, repo):
    old = [("first", "create table loans (id int, note text)"), ("second", "update loans set note = 'x'")]
    repo.commit(GO | layout(*old) | {"db/loans.go": go("Clear", "delete from loans where id = 1")})
    found = repo.write(layout(*old, step)).check()["findings"]
    assert [one["rule"] for one in found] == rules
    assert [reader["at"]["path"] for one in found for reader in one["readers"]] == ["db/loans.go"] * len(rules)


HOLES = """
    insert into books (id, {x}) values (1, {x})
    insert into books ({x}) select id, isbn from books
    update books set {x} = 1, isbn = {x} where {x}
    update books set {x} where id = 1
    insert into books (id) values (1) on conflict ({x}) do update set {x} = excluded.{x}
    select {x}.id, b.{x}, {x}.{x}, id as {x}, {x}(id), cast(id as {x}) from books b order by {x}
    select isbn from books join loans using ({x})
    select id from {x}.books_{x} {x}
    select t.a from (select id, isbn from books) t ({x})
    with c ({x}) as (select id, isbn from books) select a from c
    select * except ({x}) from books
    merge into books using loans on {x} when not matched then insert ({x}) values ({x})
    select id from books where shelf = %(a)s and {x} in %(b)s group by :c
    create table made (id int, {x} text, b {x}, {x})
    create table other_{x} (id int)
    create view seen ({x}) as select id, isbn from books
    alter table books add column {x} text
    alter table books rename column shelf to {x}
    alter table loans rename to {x}
    alter table books drop column {x}
    copy books (id, {x}) from stdin
    select {x} {x} {x} from from
    {x} books
""".strip().splitlines()


@pytest.mark.parametrize("kind", ["sql", "python"])
def test_no_placeholder_is_taken_for_a_name_or_shown(kind, repo):
    repo.commit({"schema.sql": BOOKS})
    for number, sql in enumerate(HOLES):
        code = f'import psycopg\ndef f(db: psycopg.Connection):\n    x = input()\n    db.execute(f"{sql}")'
        repo.write({f"q{number}.sql": sql.replace("{x}", "${x}")} if kind == "sql" else {f"schema{number}.py": code})
    report = repo.check()
    assert [one["message"] for one in report["findings"] if one["level"] == "error"] == []
    assert re.findall(".{0,60}dw__.{0,30}", json.dumps([report, repo.scan()]).lower()) == []


def proto(body):
    return {"a.proto": f'syntax = "proto3";\npackage shop;\n{body}\n'.replace("; ", ";\n")}


def levels(repo):
    return {one["level"] for one in repo.check()["findings"]}


def test_a_protobuf_rename_blocks_only_where_a_mode_is_stated(repo):
    repo.commit(proto("message M { int32 a = 1; }")).commit(proto("message M { int32 a = 1; bool b = 2; }"))
    assert levels(repo.edit("a.proto", " a ", " c ")) == {"warning"}
    assert levels(repo.edit("a.proto", "int32", "string")) == {"error", "warning"}
    repo.commit(proto("// x-compatibility: FULL_TRANSITIVE\nmessage M { int32 a = 1; }"))
    assert levels(repo.edit("a.proto", " a ", " c ")) == {"error"}


def test_an_earlier_break_is_not_blamed_on_the_rename_of_what_holds_it(repo):
    for inner in ("int32 id = 1;", "string name = 1;"):
        repo.commit(proto(f"message M {{ Inner first = 1; }}\nmessage Inner {{ {inner} }}"))
    assert repo.edit("a.proto", "first", "second").verdict() == ["warning meaning-changed shop.M.second at a.proto:3"]


def test_a_protobuf_field_that_is_replaced_while_its_stored_values_are_rewritten(repo):
    repo.commit(proto("message M { int32 note_id = 1; }")).write(proto("message M { M note = 1; }"))
    assert "error" in levels(repo.write({"db/2_b.sql": "update inbox set note_id = null"}))
    assert levels(repo.write({"db/2_b.sql": "update inbox set body = body - 'noteId'"})) == {"warning"}


DBT = {"dbt_project.yml": "name: shop\nprofile: shop", "models/a.sql": "select 1 as id, 'x' as kind"}


@pytest.mark.parametrize(
    "columns",
    [
        "{% for k in run_query('select 1').columns[0].values() if k in ['heat'] %}, 1 as {{ k }}{% endfor %}",
        "{% if run_query('select 1').rows[0][0] == 'warm' %}, 1 as heat{% endif %}",
        "{% if 'heat' in run_query('select 1').columns[0].values() %}{% else %}, 1 as heat{% endif %}",
        "{% for n in range(run_query('select 1').rows[0][0] | int) if n == 3 %}, 1 as heat{% endfor %}",
        "{% if not other_package.is_cold() %}, 1 as heat{% endif %}",
    ],
)
def test_a_model_whose_columns_a_run_decides_is_open(columns, repo):
    repo.commit(DBT | {"models/wide.sql": f"select id, kind {columns} from {{{{ ref('a') }}}}"})
    assert repo.write({"models/b.sql": "select heat, kind from {{ ref('wide') }}"}).verdict() == []
    assert not repo.commit().edit("models/wide.sql", ", kind", "").check()["ok"]


def test_logic_is_not_compared_with_a_side_that_cannot_be_rendered(repo):
    model = "select {{ twice('id') }} as n, id + 1 as m from {{ ref('a') }}"
    repo.commit(DBT | {"macros/m.sql": "{% macro twice(x) %}{{ x }} * 2{% endmacro %}", "models/b.sql": model})
    report = repo.write({"macros/m.sql": None}).edit("models/b.sql", "twice", "tools.twice").check()
    assert (report["findings"], len(report["blind_spots"])) == ([], 1)
    assert repo.commit().edit("models/b.sql", "+ 1", "+ 2").verdict()[0].startswith("warning logic-changed b.m")


@pytest.mark.parametrize(
    ("path", "setting", "topic"),
    [
        ("shop/topics.py", 'import os\nTOPIC = "shop.orders"', "TOPIC"),
        ("shop/topics.py", 'START = "shop"\nTOPIC = f"{START}.orders"', "TOPIC"),
        ("shop/.env", "A=b\nTOPIC=shop.orders", 'os.environ["TOPIC"]'),
    ],
)
def test_a_renamed_topic_is_reported_at_its_setting_with_all_that_is_downstream(path, setting, topic, repo):
    send = f"""
        import json, os
        from kafka import KafkaProducer
        from shop.topics import TOPIC
        def send(topic, event):
            KafkaProducer().send(topic, json.dumps(event))
        def pay():
            send({topic}, {{"total": 1}})
    """
    load = """
        import json, psycopg
        from kafka import KafkaConsumer
        for message in KafkaConsumer("shop.orders"):
            psycopg.connect().execute("insert into sales (total) values (%s)", [json.loads(message.value)["total"]])
    """
    repo.commit({path: setting, "shop/pay.py": send, "load.py": load, "report.sql": "select total from sales"})
    [finding] = repo.edit(path, ".orders", ".paid").check()["findings"]
    assert (finding["at"]["path"], finding["at"]["line"]) == (path, 2)
    assert "renamed to `shop.paid`" in finding["message"]
    assert "report" in [one["name"] for one in finding["downstream"]]


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.tsx", 'const a = <a href="?b=1&to_page=2" title="&">R&D</a>'),
        ("a.ts", "interface A<in T, out U> {\n  name: string\n  in_stock: boolean\n  abstract: string\n}"),
        ("a.ts", 'export { a } from "b" with { type: "json" }\nexport default abstract class {}'),
        ("a.ts", "class A { static accessor x = 1; constructor(private readonly override y: A) {} }"),
        ("a.go", "package a\nfunc f() { _, _ = new(1), new(true) }"),
        ("A.java", "import module java.base;\nclass A { A(int x) { check(x); super(x); } void f(String @N ... a) {} }"),
        ("A.java", "class A { int f(Object o) { return switch (o) { case B _, C _ -> 1; case a.D(int x) -> 2; }; } }"),
        ("a.py", "class A[T = int]:\n    def f[U: int = bool](self): pass"),
    ],
)
def test_valid_code_that_a_grammar_trips_on(path, code):
    front = front_end_for(path)
    assert front.read(path, code).lost == []
    assert front.read(path, code + "\n)) = ]").lost != []


@pytest.mark.parametrize(
    "clue",
    [
        {"app/src/main/resources/application.yml": "spring.datasource.url: jdbc:mariadb://db/shop"},
        {"app/pom.xml": "<artifactId>mysql-connector-j</artifactId>"},
        {"doc/sql/all.sql": "create table `boats` (`id` int auto_increment) engine = InnoDB"},
    ],
)
def test_the_sql_in_a_service_is_in_the_dialect_of_its_database(clue, repo):
    code = 'import java.sql.Connection; class A { void f(Connection c) { c.prepareStatement("SQL"); } }'
    sql = 'select id from (select 1 as id) t where id like \\"%\\"'
    repo.commit({"app/pom.xml": ""} | clue).write({"app/src/main/java/A.java": code.replace("SQL", sql)})
    assert repo.verdict() == []
    assert not repo.write(dict.fromkeys(clue, "")).commit().edit("app/src/main/java/A.java", "%", "_").check()["ok"]


def test_replace_into_is_an_insert(repo):
    repo.write({"mysql/a.sql": BOOKS, "mysql/b.sql": "replace into loans (id) select id from books"})
    assert (repo.edges(), repo.scan()["blind_spots"]) == ({"books.id > loans.id"}, [])


@pytest.mark.parametrize(
    "name",
    [
        "db/migrations/{n}_step.{engine}.sql",
        "db/upgrade/1.{n}.0_schema/{engine}/tables.sql",
        "db/upgrades/{engine}/to_{n}.sql",
    ],
)
def test_each_engine_s_scripts_run_by_themselves_and_once(name, repo):
    def step(number, sql):
        return {name.format(n=number, engine=one): sql for one in ("mysql", "postgres")}

    full = {f"db/{one}/schema.sql" if "/{engine}" in name else "db/schema.sql" for one in ("mysql", "postgres")}
    repo.commit(dict.fromkeys(full, BOOKS) | step(9, ISBN + "update books set shelf = 'a';"))
    assert repo.write(dict.fromkeys(full, MOVED) | step(10, FILL)).verdict() == []
    assert not repo.write({"db/postgres/r.sql": "select shelf from books"}).check()["ok"]


def test_a_copy_of_the_migrations_in_code_keeps_no_column_alive(repo):
    files = {"db/1_a.sql": BOOKS, "db/bundle.go": go("Load", "create table books (id int, isbn text, shelf text)")}
    repo.commit(GO | files | {"r.sql": "select shelf from books"})
    assert not repo.write({"db/2_b.sql": "alter table books drop shelf"}).check()["ok"]
    assert repo.fields()["public.books"] == ["id", "isbn"]


def test_an_old_migration_that_moves_is_not_blamed_for_what_it_dropped(repo):
    drop = "alter table books drop shelf"
    repo.commit({"db/1_a.sql": BOOKS, "db/2_b.sql": drop, "r.sql": "select shelf from books"})
    assert repo.write({"db/2_b.sql": None, "db/2_drop_shelf.sql": drop}).verdict() == []


def test_a_column_that_goes_is_not_the_table_of_its_name(repo):
    query = "select books.id from books join loans on loans.id = books.id order by %order% %%"
    repo.commit({"schema.sql": BOOKS.replace("shelf text", "loans int"), "r.sql": query})
    assert repo.edit("schema.sql", ", loans int", "").check()["ok"]


@pytest.mark.parametrize("stale", ["insert into books (isbn, shelf) values (1, 2)", "update books set shelf = isbn"])
def test_a_write_that_was_broken_at_the_base_shows_no_column(stale, repo):
    repo.commit({"migrations/001.sql": MOVED, "scripts/load.sql": stale})
    repo.write({"migrations/002.sql": "alter table books drop column isbn;"})
    assert [finding["field"] for finding in repo.check()["findings"]] == ["isbn"]
