"""Types, additions, logic and config."""

import pytest


def retype(repo, old, new, query):
    repo.commit(
        {"t.sql": f"create table t (\nx {old}, n int); create table sink (i int, s varchar(32))", "q.sql": query}
    )
    return repo.edit("t.sql", f"x {old}", f"x {new}")


@pytest.mark.parametrize(
    ("old", "new", "query"),
    [
        ("int", "text", "select x + 1 from t"),
        ("numeric", "text", "select sum(x) from t"),
        ("int", "uuid", "select 1 from t a join t b on a.x = b.n"),
        ("int", "uuid", "select x::int from t"),
        ("text", "int", "select lower(x) from t"),
        ("text", "int", "select 1 from t where x = 'paid'"),
        ("timestamp", "bigint", "select date_trunc('day', x) from t"),
        ("boolean", "text", "select 1 from t where x"),
        ("jsonb", "text", "select x->>'a' from t"),
        ("int", "date", "select x from t union all select n from t"),
        ("int", "bigint", "insert into sink (i) select x from t"),
        ("varchar(32)", "varchar(64)", "insert into sink (s) select x from t"),
        ("bigint", "uuid", "insert into t (x) values (5)"),
    ],
)
def test_a_type_that_a_reader_cannot_take(old, new, query, repo):
    (line,) = retype(repo, old, new, query).verdict()
    assert line.startswith("error type-changed public.t.x at t.sql:2 <- ")


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("int", "bigint"),
        ("varchar(32)", "varchar(64)"),
        ("varchar(9)", "text"),
        ("numeric(8,2)", "numeric(12,4)"),
        ("int", "int4"),
    ],
)
def test_widening_passes_in_silence(old, new, repo):
    assert retype(repo, old, new, "create view v as select x, x || 'a' as y from t where x = x").verdict() == []


def test_a_reader_that_only_passes_a_new_type_on_is_warned_about(repo):
    assert retype(repo, "int", "text", "select x, x::int + 1 from t").verdict() == [
        "warning type-changed public.t.x at t.sql:2"
    ]


def test_a_type_is_followed_through_views_to_the_reader_that_fails(repo):
    retype(repo, "int", "text", "create view v as select x as y from t;\ncreate view w as select y * 2 as z from v")
    assert repo.verdict() == ["error type-changed public.t.x at t.sql:2 <- public.w q.sql:2"]
    assert repo.edit("q.sql", "y * 2", "y::int * 2").check()["ok"]


TABLES = "create table a (id int, name text);\ncreate table b (id int,\n size int);"


def test_an_addition_passes(repo):
    repo.commit(
        {"t.sql": TABLES, "q.sql": "select a.name, size from a join b using (id); insert into b (id) values (1)"}
    )
    assert repo.edit("t.sql", "size int", "size int, name text, k int not null default 0").verdict() == []


@pytest.mark.parametrize(
    ("query", "addition", "expected"),
    [
        ("select name from a join b using (id)", "name text", "name-ambiguous public.b.name"),
        ("insert into a select * from b", "more int", "position-shifted public.b.more"),
        ("select * from b union all select 1, 2", "more int", "position-shifted public.b.more"),
        ("insert into b (id) values (1)", "must int not null", "required-omitted public.b.must"),
    ],
)
def test_an_addition_that_breaks(query, addition, expected, repo):
    repo.commit({"t.sql": TABLES, "q.sql": query}).edit("t.sql", "size int", f"size int, {addition}")
    (line,) = repo.verdict()
    assert line.startswith(f"error {expected} at t.sql:3 <- ")


def test_reordered_columns_shift_a_positional_insert(repo):
    repo.commit(
        {
            "t.sql": "create table a (x int, y int);\ncreate table b (x int, y int)",
            "q.sql": "insert into a select * from b",
        }
    )
    (line,) = repo.edit("t.sql", "b (x int, y int)", "b (y int, x int)").verdict()
    assert line == "error position-shifted public.b.y at t.sql:2 <- public.a q.sql:1 (null)"


@pytest.mark.parametrize("table", ["a", "b"])
def test_a_rename_in_one_branch_of_a_union_shifts_nothing(table, repo):
    tables = "create table a (x int, y int);\ncreate table b (x int, y int)"
    repo.commit({"t.sql": tables, "q.sql": "select count(*) from (select * from a union all select * from b) u"})
    assert repo.edit("t.sql", f"{table} (x int, y int)", f"{table} (x int, z int)").verdict() == []


VIEW = """
    create view v as select
      o.id,
      o.amount as total,
      o.created_at as day
    from orders o join users u on u.id = o.user_id
    where o.status = 'paid' and o.amount > 0
"""


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("o.amount as", "o.amount / 100 as", "public.v.total at v.sql:3"),
        ("o.created_at", "o.settled_at", "public.v.day at v.sql:4"),
        ("o.created_at", "o.created_at::date", "public.v.day at v.sql:4"),
        ("'paid'", "'sent'", "public.v at v.sql:6"),
        (" and o.amount > 0", "", "public.v at v.sql:6"),
        ("o.user_id", "o.buyer_id", "public.v at v.sql:5"),
    ],
)
def test_changed_logic_is_a_warning(old, new, expected, repo):
    assert repo.commit({"v.sql": VIEW}).edit("v.sql", old, new).verdict() == [f"warning logic-changed {expected}"]


@pytest.mark.parametrize(
    "same",
    [
        VIEW.upper().replace("PAID", "paid"),
        VIEW.replace("o.status = 'paid' and o.amount > 0", "(o.amount > 0) and 'paid' = o.status"),
        VIEW.replace("u.id = o.user_id", "o.user_id = u.id").replace("o.amount as", "o.amount::numeric as"),
        VIEW.replace("as select", "as with o as (select * from orders) select").replace("from orders o", "from o"),
        VIEW.replace("o.id,", "o.id, p.name,").replace("    where", "left join places p on p.id = o.place where"),
        "create view paid as select * from orders where status = 'paid';"
        + VIEW.replace("from orders", "from paid").replace("o.status = 'paid' and", ""),
    ],
)
def test_the_same_logic_in_other_words_is_no_finding(same, repo):
    assert repo.commit({"v.sql": VIEW}).write({"v.sql": same}).verdict() == []


def test_logic_is_reported_where_it_changed_and_not_again_downstream(repo):
    repo.commit({"v.sql": VIEW, "w.sql": "create view w as select total * 2 as twice from v"})
    (finding,) = repo.edit("v.sql", "o.amount as", "o.amount / 100 as").check()["findings"]
    assert [one["name"] for one in finding["downstream"]] == ["public.w"]


def test_levels_and_warn_only(repo):
    repo.commit({"v.sql": VIEW, "r.sql": "select id from v", "downwind.toml": 'levels = { logic-changed = "error" }'})
    repo.edit("v.sql", "'paid'", "'sent'")
    assert repo.verdict() == ["error logic-changed public.v at v.sql:6"]
    assert repo.verdict("--warn-only") == ["warning logic-changed public.v at v.sql:6"]


def test_config_that_hides_a_reader_is_a_warning_that_cannot_be_switched_off(repo):
    repo.commit({"v.sql": VIEW, "bi/r.sql": "select id from v"}).edit("v.sql", "o.id,", "")
    repo.write({"downwind.toml": 'exclude = ["bi/**"]\nlevels = { config-narrowed = "off" }'})
    assert repo.verdict()[0] == "warning config-narrowed downwind.toml.bi/** at downwind.toml:1"


@pytest.mark.parametrize(("dialect", "level"), [("bigquery", "error"), ("snowflake", "warning")])
def test_a_new_cast_of_a_field_whose_type_we_did_not_know(dialect, level, repo):
    files = {"v.sql": "create view d.v as select a from raw.t", "q.sql": "select sum(a) from d.v"}
    repo.commit(files | {"downwind.toml": f'dialect = "{dialect}"'})
    assert repo.edit("v.sql", "select a", "select cast(a as string) as a").verdict() == [
        f"{level} type-changed d.v.a at v.sql:1 <- q q.sql:1"
    ]
    assert repo.edit("v.sql", "string", "numeric").verdict() == []


def test_a_column_put_in_the_middle_shifts_an_insert_that_postgres_would_still_run(repo):
    repo.commit({"t.sql": "create table t (a int, b int)", "q.sql": "insert into t values (1, 2)"})
    assert repo.write({"t.sql": "create table t (a int, b int, c int)"}).verdict() == []
    assert repo.write({"t.sql": "create table t (a int, z int)"}).verdict() == []
    assert repo.write({"t.sql": "create table t (a int, c int, b int)"}).verdict() == [
        "error position-shifted public.t.c at t.sql:1 <- public.t q.sql:1 (null)"
    ]


def test_mysql_takes_what_is_quoted_after_a_table_for_a_column(repo):
    query = 'select 1\nfrom t where t."code" > 0'
    repo.commit({"t.sql": "create table t (id int, code int)", "q.sql": query, "downwind.toml": 'dialect = "mysql"'})
    assert repo.edit("t.sql", ", code int", "").verdict() == ["error field-removed t.code at t.sql:1 <- q q.sql:2"]


def test_sqlite_takes_a_quoted_name_that_is_no_column_for_a_string(repo):
    table = "create table orders (state text, wanted text)"
    query = 'select state from orders where state in ("new", "paid") or state = "open" or state = "wanted"'
    repo.commit({"downwind.toml": 'dialect = "sqlite"', "orders.sql": table}).write({"report.sql": query})
    assert repo.verdict() == []
    repo.commit().edit("orders.sql", ", wanted text", "")
    (finding,) = repo.check()["findings"]
    assert (finding["field"], finding["readers"][0]["effect"]) == ("wanted", "null")


def test_a_wildcard_table_has_the_columns_of_its_latest_shard(repo):
    shards = {
        f"{name}.sql": f"create table {name} (a int64, b int64)"
        for name in ("ds.events_1", "ds.events_2", "other.events_3")
    }
    repo.commit({"downwind.toml": 'dialect = "bigquery"', "q.sql": "select b from `ds.events_*`"} | shards)
    assert repo.edit("ds.events_1.sql", ", b int64", "").edit("other.events_3.sql", ", b int64", "").verdict() == []
    (finding,) = repo.edit("ds.events_2.sql", ", b int64", "").check()["findings"]
    assert (finding["level"], finding["readers"][0]["name"]) == ("error", "q")
