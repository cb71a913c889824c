"""DDL in each dialect, and all that surrounds SQL in real files."""

import codecs

import pytest


def columns(repo, name="t"):
    graph = repo.scan()
    assert graph["blind_spots"] == []
    (asset,) = [one for one in graph["assets"] if one["name"].rpartition(".")[2] == name]
    return [f"{f['name']} {f['type']}{'' if f['nullable'] else '!'}" for f in asset["fields"]]


@pytest.mark.parametrize(
    ("sql", "expected"),
    [
        (
            """create table if not exists t (id serial, "Name" character varying(9) collate "C" not null, key text,
               tags text[] check (tags is not null), exclude using gist (id with =), constraint p primary key (key));
               alter table only public.t add column if not exists at timestamp with time zone, drop tags cascade,
                 alter "Name" type text using "Name"::text, alter column "Name" drop not null, add unique (at), owner to x;""",
            ["id serial!", "Name text", "key text!", "at timestamp with time zone"],
        ),
        (
            """CREATE TABLE `t` (`a` int unsigned NOT NULL AUTO_INCREMENT, b varchar(9) COMMENT 'it\\'s; x', KEY k (b)) ENGINE=InnoDB;
               ALTER TABLE t CHANGE COLUMN b c text NOT NULL, ADD d int FIRST, MODIFY a bigint, DROP INDEX k, ADD KEY z (c);""",
            ["d int", "a bigint", "c text!"],
        ),
        (
            "pragma foreign_keys = on; create table t (a integer primary key autoincrement, b) without rowid",
            ["a integer!", "b unknown"],
        ),
        (
            """CREATE TABLE [dbo].[t] ([Id] int IDENTITY(1,1), [Old] [nvarchar](50) NULL, Gone int)
               GO
               ALTER TABLE dbo.t ADD a int NOT NULL, b datetime2
               ALTER TABLE dbo.t DROP COLUMN Gone
               IF OBJECT_ID('t') IS NOT NULL EXEC sp_rename N'dbo.t.Old', N'New', 'COLUMN'
               GO 2""",
            ["id int!", "new nvarchar(50)", "a int!", "b datetime2"],
        ),
        (
            "create or replace table `p-1.d.t` (a int64 options(description='x'), s array<struct<x int64, y string>>) partition by date(a)",
            ["a int64", "s array<struct<x int64, y string>>", "s.x int64", "s.y string"],
        ),
        (
            """create or replace transient table db.s.t (a number(38,0), "B" variant) cluster by (a);
               alter table s.t add column c int, d text; alter table s.t alter (a set data type float)""",
            ["a float", "b variant", "c int", "d text"],
        ),
        (
            """create table t on cluster c (a UInt8, b Nullable(String) codec(ZSTD), index i b type set(1) granularity 1)
               engine = MergeTree order by a; alter table t add column c LowCardinality(String) after a, modify ttl a""",
            ["a uint8!", "c string!", "b string"],
        ),
        (
            "create external table t (a int) using parquet partitioned by (d date) location 'x'; alter table t add columns (b int)",
            ["a int", "d date", "b int"],
        ),
        ("create table t (a int encode zstd distkey, b super) diststyle key sortkey (a)", ["a int", "b super"]),
        (
            "create table dbo.t (a int)\ngo\nif col_length('t', 'b') is null begin exec('alter table t add b int') end",
            ["a int", "b int"],
        ),
        (
            "create table d.t (s struct<x int64 not null>, noe\u0308 int64 not null)",
            ["s struct<x int64 not null>", "s.x int64!", "noe\u0308 int64!"],
        ),
        ("create table p (a int); create table t (b int, like p including all)", ["a int", "b int"]),
        (
            "create table t (a int); do $$ begin if not exists (select 1 from pg_catalog.x) then alter table t add b int; end if; end $$",
            ["a int", "b int"],
        ),
        ("create table t (a int)\ncreate table u (b int)", ["a int"]),
        (
            "\\set ON_ERROR_STOP on\ncreate table t (a text);\ncopy t (a) from stdin;\nit's; data\n\\.\nalter table t add b int;",
            ["a text", "b int"],
        ),
        ("create table ${schema}.t (a int); grant select on t to x; comment on column t.a is 'x; y'", ["a int"]),
    ],
)
def test_ddl(sql, expected, repo):
    assert columns(repo.write({"schema.sql": sql})) == expected


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: codecs.BOM_UTF8 + text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-16"),
        lambda text: text.encode("utf-16-be"),
        lambda text: text.replace("\n", "\r").encode("cp1252"),
    ],
)
def test_encodings_and_line_endings(encode, repo):
    repo.write({"s.sql": encode("-- caf\u00e9 \u20ac\ncreate table t (\n  a\u00f1o int\n);\n")})
    (field,) = repo.scan()["assets"][0]["fields"]
    assert (field["name"], field["at"]["line"]) == ("a\u00f1o", 3)


@pytest.mark.parametrize(
    "value",
    [
        "${x}",
        ":x",
        ":'x'",
        "$1",
        "?",
        "%s",
        "%(x)s",
        "@x",
        "'{{ ds }}'",
        "{{ params.x }}",
        "sqlc.arg(x)",
        "$(x)",
        "{x}",
        "{x:Int32}",
    ],
)
def test_placeholders_are_values(value, repo):
    repo.write({"s.sql": "create table t (a int, b int)", "q.sql": f"select a\nfrom t where b = {value} and a > 0"})
    assert repo.scan()["blind_spots"] == repo.scan()["faults"] == []
    assert repo.edges("indirect") == {"t.a > q", "t.b > q"}


def test_a_placeholder_for_a_schema_still_finds_the_table(repo):
    repo.write({"s.sql": "create table sales.t (a int)", "q.sql": "select a from {{ params.schema }}.t"})
    assert repo.scan()["edges"][0]["source"]["asset"] == "shop:sales.t"


def test_both_sides_of_a_template_are_read(repo):
    sql = "select 1 as x from t where\n{% if params.full %}\na > 0\n{% else %}\nb > 0\n{% endif %}"
    repo.write({"q.sql": sql})
    assert {(edge["source"]["field"], edge["at"]["line"]) for edge in repo.scan()["edges"]} == {("a", 3), ("b", 5)}


@pytest.mark.parametrize(
    "routine",
    [
        "create function f(n int) returns int as $body$\nselect a from t where b = n $body$ language sql;",
        "create procedure f(n int) language plpgsql as $$ declare r record; k int := 0; begin\n"
        "for r in select a from t where b = n + k loop perform g(r.a); end loop; end $$;",
        "delimiter //\ncreate procedure f(in n int) begin declare k int; if n > 0 then select a into k from t where b = n; end if; end //\ndelimiter ;",
        "create proc dbo.f @n int as begin set nocount on\nif @n > 0 select a from t where b = @n print 'x' end\ngo",
        "create or replace procedure d.f(n int64) begin declare k int64 default 0;\nselect a from t where b = n + k; end;",
    ],
)
def test_the_body_of_a_routine_is_read(routine, repo):
    repo.commit({"s.sql": "create table t (a int, b int);", "f.sql": routine})
    assert repo.scan()["blind_spots"] == repo.scan()["faults"] == []
    (finding,) = repo.edit("s.sql", "a int", "z int").check()["findings"]
    assert (finding["readers"][0]["name"].rpartition(".")[2], finding["readers"][0]["at"]["line"]) == ("f()", 2)


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("select from from where", "does not parse"),
        ("frobnicate the table", "not understood"),
        ("alter table other frobnicate x", "not understood"),
        ("create table other (a int", "not closed"),
        ("select " + "(" * 5000 + "1" + ")" * 5000, "nested"),
        ("do $$ begin execute 'drop table ' || name; end $$", "built at run time"),
        ("create procedure p() language javascript as $$ return 1 $$", "javascript"),
        ("select * from ${table}", "only known at run time"),
    ],
)
def test_one_bad_statement_is_a_blind_spot_and_the_rest_is_read(sql, reason, repo):
    graph = repo.write({"s.sql": f"create table t (a int);\n{sql};\ncreate view v as select a from t;"}).scan()
    (spot,) = graph["blind_spots"]
    assert (spot["at"]["line"], reason in spot["reason"]) == (2, True)
    assert "t.a > v.a" in repo.edges()


def test_a_file_that_is_not_text_is_a_blind_spot(repo):
    assert repo.write({"s.sql": bytes(range(256)) * 4}).scan()["blind_spots"]


def test_queries_with_the_same_stem_get_their_folders(repo):
    repo.write({"a/query.sql": "select x from t", "b/query.sql": "select y from t", "b/other.sql": "select z from t"})
    assert set(repo.fields()) == {"a/query", "b/query", "other", "public.t"}


def test_a_forgotten_semicolon_does_not_hide_a_rename(repo):
    sql = "create table a (x int);\ninsert into a select 1\nrename table a to t;"
    assert columns(repo.write({"s.sql": sql})) == ["x int"]


def test_batched_deletes_and_temporary_tables_in_t_sql(repo):
    procedure = """
        create procedure dbo.p as
        select a into #ids from t
        delete top (@n) x from t x join #ids on #ids.a = x.b
        go
    """
    graph = repo.write({"s.sql": "create table dbo.t (a int, b int)", "p.sql": procedure}).scan()
    assert graph["blind_spots"] == graph["faults"] == []
    assert "t.b > t" in repo.edges("indirect")


def test_new_is_the_row_of_the_trigger_and_not_of_the_table_that_it_updates(repo):
    sql = """
        create table a (id int); create table b (n int);
        create function f() returns trigger language plpgsql as $$ begin update b set n = new.id; end $$;
    """
    assert repo.write({"s.sql": sql}).scan()["faults"] == []


def test_a_service_with_a_schema_for_each_engine(repo):
    repo.write(
        {
            "mysql/schema.sql": "use app; create table t (a int)",
            "mysql/q.sql": "select a from t",
            "postgres/schema.sql": "create table t (b int)",
        }
    )
    assert [edge["source"]["asset"] for edge in repo.scan()["edges"]] == ["shop:app.t"]


def test_a_view_in_a_mysql_dump(repo):
    dump = "/*!40101 SET NAMES utf8mb4 */;\n/*!50001 CREATE ALGORITHM=UNDEFINED */\n/*!50013 DEFINER=`a`@`b` */\n/*!50001 VIEW `v` AS select `x` from `t` */;"
    assert repo.write({"dump.sql": dump}).edges() == {"t.x > v.x"}


def test_a_comment_or_a_name_that_only_looks_like_a_down_migration(repo):
    repo.write(
        {
            "migrations/1_drill_down.sql": "-- down\ncreate table t (a int)",
            "migrations/2_b.sql": "alter table t add b int",
        }
    )
    repo.write({"migrations/2_b_down.sql": "alter table t drop b"})
    assert columns(repo) == ["a int", "b int"]


@pytest.mark.parametrize("sql", ["copy t (a) from '/x.csv' csv", "copy t (a) to stdout", "copy into t (a) from @stage"])
def test_copy_names_its_columns(sql, repo):
    repo.commit({"s.sql": "create table t (a int)", "q.sql": sql})
    assert not repo.edit("s.sql", "a int", "b int").check()["ok"]


@pytest.mark.parametrize(
    "sql",
    [
        "select 1 where exists (select from t)",
        "select * from read_csv('x.csv', header = true)",
        "create table s using template (select 1 from u); select anything from s",
    ],
)
def test_what_only_looks_like_a_fault(sql, repo):
    graph = repo.write({"s.sql": sql}).scan()
    assert graph["faults"] == graph["blind_spots"] == []


def test_the_very_name_outranks_one_with_a_database_in_front(repo):
    repo.write(
        {"a.sql": "create table a.t (x int)", "b.sql": "create table db.a.t (y int)", "q.sql": "select x from a.t"}
    )
    assert repo.edges() == {"t.x > q.x"}
