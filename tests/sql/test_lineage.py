"""What flows where, statement by statement."""

import pytest

TABLES = "create table t (a int, b int, c int, j json); create table u (a int, d int);"


def lineage(repo, sql, dialect="duckdb", kind="direct"):
    repo.write({"downwind.toml": f'dialect = "{dialect}"', "schema.sql": TABLES, "q.sql": sql})
    graph = repo.scan()
    assert graph["blind_spots"] == graph["faults"] == []
    return repo.edges(kind)


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("duckdb", "select * exclude (b, j) replace (a + b as c) from t", "t.a>a t.a>c t.b>c"),
        ("snowflake", "select * exclude (c, j) rename b as e from t", "t.a>a t.b>e"),
        ("bigquery", "select x.* except (a), t.b from u x, t", "u.d>d t.b>b"),
        ("duckdb", "select columns('^[ab]') from t", "t.a>a t.b>b"),
        ("postgres", "select a as x from t union select d from u", "t.a>x u.d>x"),
        ("postgres", "select a from t except select d from u", "t.a>a"),
        ("duckdb", "select a, b from t union all by name select d, a from u", "t.a>a u.a>a t.b>b u.d>d"),
        ("postgres", "select a, d from t left join u using (a)", "t.a>a u.d>d"),
        ("postgres", "select a, d from t natural full join u", "t.a>a u.a>a u.d>d"),
        ("snowflake", "select a + 1 as x, x * b as y from t", "t.a>x t.a>y t.b>y"),
        ("postgres", "select sum(a) over w as x from t window w as (partition by b)", "t.a>x"),
        ("postgres", "select (select max(d) from u where u.a = t.a) as x from t", "u.d>x"),
        ("postgres", "select l.x from t, lateral (select t.a + d as x from u) l", "t.a>x u.d>x"),
        (
            "postgres",
            "with recursive r(n) as (select a from t union all select n + d from r, u) select n from r",
            "t.a>n u.d>n",
        ),
        ("postgres", "select e->>'k' as x from t, jsonb_array_elements(j->'items') e", "t.j.items.k>x"),
        ("postgres", "select r.k from t, jsonb_to_record(j) as r(k int)", "t.j.k>k"),
        ("postgres", "select x from (values (1)) v(n), generate_series(1, (select max(a) from t)) x", "t.a>x"),
        ("snowflake", "select f.value:k::int as x from t, table(flatten(j, path => 'items')) f", "t.j.items.k>x"),
        (
            "bigquery",
            "select json_value(e, '$.k') as x from t, unnest(json_query_array(j, '$.items')) e",
            "t.j.items.k>x",
        ),
        (
            "spark",
            "select e.k as x from t lateral view explode(from_json(j, 'array<struct<k:int>>')) z as e",
            "t.j.k>x",
        ),
        (
            "trino",
            "select json_extract_scalar(e, '$.k') as x from t cross join unnest(cast(j as array(json))) as z(e)",
            "t.j.k>x",
        ),
        ("redshift", "select json_extract_path_text(j, 'p', 'k') as x from t", "t.j.p.k>x"),
        (
            "clickhouse",
            "with a + 1 as w select JSONExtractString(j, 'k') as x, w as y, e from t array join [b] as e",
            "t.j.k>x t.a>y t.b>e",
        ),
        ("tsql", "select top 3 x = o.k from t cross apply openjson(j) with (k int '$.p.k') o", "t.j.p.k>x"),
        ("mysql", "select z.k from t, json_table(j, '$[*]' columns (k int path '$.k')) z", "t.j.k>k"),
        ("duckdb", "select list_transform([a], n -> n + b) as x from t", "t.a>x t.b>x"),
        ("snowflake", "select v from (select a, b from t) unpivot (v for k in (a, b))", "t.a>v t.b>v"),
        ("bigquery", "select s_1 from (select a, b, c from t) pivot (sum(a) as s for b in (1, 2))", "t.a>s_1"),
        ("duckdb", "select v from (unpivot u on a, d into name k value v)", "u.a>v u.d>v"),
        ("bigquery", "select a from t, unnest([b]) as a", "t.b>a"),
        ("bigquery", "select t.a from t join u on true group by a", "t.a>a"),
    ],
)
def test_values(dialect, sql, expected, repo):
    assert lineage(repo, sql, dialect) == {pair.replace(">", " > q.") for pair in expected.split()}


def test_filters_joins_groups_and_windows_are_indirect(repo):
    sql = "select sum(t.a) over (order by c) as x from t join u on u.d = 1 where b > 0 group by j"
    assert lineage(repo, sql, kind="indirect") == {"t.c > q.x", "u.d > q", "t.b > q", "t.j > q"}


@pytest.mark.parametrize(
    ("dialect", "sql", "expected"),
    [
        ("postgres", "insert into u select a, b from t", "t.a>a t.b>d"),
        ("duckdb", "insert into u by name select b as d from t", "t.b>d"),
        ("postgres", "insert into u (a) select b from t on conflict (a) do update set d = excluded.a", "t.b>a u.a>d"),
        ("postgres", "update u set d = t.b from t where t.a = u.a", "t.b>d"),
        ("mysql", "update u join t on t.a = u.a set u.d = t.b", "t.b>d"),
        ("tsql", "update x set d = t.b from u x join t on t.a = x.a", "t.b>d"),
        ("postgres", "with gone as (delete from t returning b) insert into u (d) select b from gone", "t.b>d"),
        (
            "spark",
            "merge into u using (select a, b as d from t) s on u.a = s.a when not matched then insert *",
            "t.a>a t.b>d",
        ),
        ("bigquery", "merge u using t on u.a = t.a when not matched then insert (a, d) values (a, b)", "t.a>a t.b>d"),
    ],
)
def test_writes(dialect, sql, expected, repo):
    assert lineage(repo, sql, dialect) == {pair.replace(">", " > u.") for pair in expected.split()}


def test_unknown_tables_gain_the_fields_that_are_read_through_stars(repo):
    repo.write(
        {"v.sql": "create view v as select * from raw.events", "q.sql": "select payload->>'k' as x from v where y"}
    )
    assert repo.fields()["raw.events"] == repo.fields()["public.v"]
    assert set(repo.fields()["raw.events"]) == {"payload", "payload.k", "y"}
    assert {"events.payload.k > v.payload.k", "v.payload.k > q.x"} <= repo.edges()


def test_a_star_carries_and_a_list_names(repo):
    repo.write({"schema.sql": TABLES, "q.sql": "with s as (select * from u)\nselect *,\nd as e from s"})
    edges = {(e["target"]["field"], e["named"], e["at"]["line"]) for e in repo.scan()["edges"]}
    assert edges == {("a", False, 1), ("d", False, 1), ("e", True, 3)}


def test_lineage_runs_through_temporary_tables(repo):
    script = "create temp table s as select b from t; create table out as select b as x from s; drop table s"
    repo.write({"schema.sql": TABLES, "load.sql": script})
    assert repo.run("trace", "out.x", "--format", "json").json["assets"][-1]["name"] == "public.t"


def test_two_files_may_read_each_other(repo):
    repo.write(
        {
            "a.sql": "create table a (x int); create view va as select y from vb;",
            "b.sql": "create view vb as select x as y from a;",
        }
    )
    assert (repo.edges(), repo.scan()["blind_spots"]) == ({"a.x > vb.y", "vb.y > va.y"}, [])


def test_a_cycle_is_a_blind_spot(repo):
    repo.write({"a.sql": "create view a as select x from b", "b.sql": "create view b as select x from a"})
    assert "depends on this in turn" in repo.scan()["blind_spots"][0]["reason"]
    assert [one["name"] for one in repo.run("impact", "a.x", "--format", "json").json["assets"]] == [
        "public.b",
        "public.a",
    ]


def test_a_chain_of_views_is_as_long_as_it_likes(repo):
    views = [f"create view v{n} as select x from v{n + 1};" for n in range(1200)]
    repo.write({"views.sql": "\n".join(views) + "create table v1200 (x int)"})
    assert len(repo.run("trace", "v0.x", "--format", "json").json["assets"]) == 1200


def test_a_table_function_after_its_schema_may_have_any_column(repo):
    repo.write(
        {"downwind.toml": 'dialect = "snowflake"', "q.sql": "select state from table(db.info.history(name => 'x'))"}
    )
    assert repo.scan()["faults"] == []
