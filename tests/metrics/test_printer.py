"""A query that is written again gives the rows that it gave. DuckDB runs both."""

import duckdb
import pytest
from downwind.metrics.data import as_table
from downwind.metrics.printer import CannotRun, Printer, generated
from downwind.sql.reading.script import read_script

ROWS = """
    create table t as from (values
        (1, 7, 'Ab c', timestamp '2026-01-31 10:00', '{"k": {"n": "2"}}'::json),
        (2, -3, 'x%', timestamp '2026-03-01 00:00', '{"k": {}}'::json),
        (3, null, null, null, null)
    ) v(a, b, s, d, j)
"""
VALUES = [
    "a - (b - 1) * -a / 2", "a % 2", "not (a > 1 or b < 0) and s is not null", "a between 2 and b", "a not between b and 2",
    "a not in (1, 3)", "a in (select b + 5 from t)", "s not like 'x%'", "s ilike 'ab%'", "b is distinct from 7",
    "coalesce(b, a, 0)", "nullif(a, 2)", "greatest(a, b)", "round(b / 3, 1)", "abs(b)", "power(b, a)", "s || 'x' || a",
    "substring(s, 2, 1)", "upper(trim(s))", "length(s)", "replace(s, 'b', 'z')", "case a when 1 then 'x' else s end",
    "if(a > 1, b, 0)", "date_trunc('month', d)", "extract(year from d)", "d::date", "d - interval '3 day'",
    "date_diff('day', d, timestamp '2026-04-01')", "try_cast(s as int)", "(b / 3)::decimal(4, 1)", "(j->'k'->>'n')::int",
    "exists (select 1 from t u where u.a = t.b + 6)", "count(distinct a % 2)", "sum(b) filter (where a > 1)", "median(a)",
    "count_if(b > 0)", "percentile_cont(0.25) within group (order by a)",
]  # fmt: skip
QUERIES = [
    *(f"select {value} from t" for value in VALUES),
    "with u(x) as (select a from t union all select b from t), v as (select 1) select distinct x from u where x > 1",
    "select t.a, u.b from t full join t u on u.a = t.b - 6",
    "select a % 2, count(*) from t join t u using (a) group by 1 having min(a) > 1",
    "select * exclude (s, j) from t except select a, b, d from t where a = 1",
]


def printed(sql):
    (statement,) = read_script(sql, "duckdb")
    return generated(Printer("duckdb", lambda table: as_table(table.parts)).query(statement.query), "duckdb")


@pytest.fixture(scope="module")
def database():
    with duckdb.connect() as connection:
        yield connection.execute(ROWS)


@pytest.mark.parametrize("sql", QUERIES)
def test_the_same_rows(database, sql):
    ours, theirs = (sorted(database.sql(text).fetchall(), key=repr) for text in (printed(sql), sql))
    assert ours == theirs


@pytest.mark.parametrize(
    "sql",
    ["select rank() over (order by a) from t", "select a from t order by b limit 1", "select distinct on (a) b from t"],
)
def test_what_the_form_leaves_out_is_refused(sql):
    with pytest.raises(CannotRun):
        printed(sql)
