"""DuckDB runs each reader before a rename, and after the rename and `fix`. Names and rows must be the same."""

import tempfile
from pathlib import Path

import duckdb
from hypothesis import given, settings
from hypothesis import strategies as st

from fixing import made, text
from support import Repo

# Both tables have the old name, and one has the new name too.
SCHEMA = """
create table orders (id int, user_id int, total int);
create table payments (id int, user_id int, account_id int);
create view everything as select * from orders;
"""
ROWS = """
insert into orders values (1, 10, 5), (2, 20, 7), (3, 20, 9), (4, null, 1);
insert into payments values (1, 20, 3), (2, 30, 10), (3, 10, 20);
"""
VALUES = ("{}", "{}", "{} as user_id", "{} as account_id", "-{} as user_id", "{} + 1 as n", "coalesce({}, 0) n")
GAPS = st.sampled_from([" ", " ", "\n"])


@st.composite
def queries(draw, depth=2, ctes=()):
    """A query with the columns `id` and `user_id`, or at the top with any."""
    kind = draw(st.sampled_from(["orders", "orders", "everything", "payments", *ctes, *["nested", "with"] * depth]))
    if kind == "with":
        name = f"c{depth}"
        return f"with {name} as ({draw(queries(0, ctes))}){draw(GAPS)}select * from ({draw(queries(depth - 1, (*ctes, name, name)))})"
    source = f"({draw(queries(depth - 1, ctes))})" if kind == "nested" else kind
    join = draw(
        st.sampled_from(
            [
                "",
                "",
                "join payments p on p.id = a.id",
                "left join payments p on a.user_id = p.user_id",
                "join orders p on p.id > a.id",
            ]
        )
    )
    column = draw(
        st.sampled_from(["a.user_id", "p.user_id", 'a."user_id"'] if join else ["user_id", "a.user_id", "USER_ID"])
    )
    value = draw(st.sampled_from(VALUES if depth == 2 else [one for one in VALUES if one.endswith(("}", "user_id"))]))
    items = "a.*" if draw(st.integers(0, 4)) == 0 and depth < 2 else f"a.id,{draw(GAPS)}{value.format(column)}"
    where = draw(
        st.sampled_from(
            [
                "",
                f"where {column} > 10",
                f"where {column} in (select user_id from payments)",
                "where exists (select 1 from orders where user_id = a.user_id + 10)",
            ]
        )
    )
    order = draw(st.sampled_from(["", "", f"order by {column} desc, a.id, 2 limit 2"])) if "*" not in items else ""
    return draw(GAPS).join(filter(None, [f"select {items}", f"from {source} a", join, where, order]))


def answers(schema, statements):
    with duckdb.connect(config={"threads": 1}) as db:
        db.execute(schema + ROWS)
        results = (db.execute(one) for one in statements)
        return [
            ([column[0].lower() for column in one.description], sorted(one.fetchall(), key=repr)) for one in results
        ]


@settings(max_examples=2)
@given(st.lists(queries(), min_size=30, max_size=30))
def test_each_reader_gives_the_same_rows(statements):
    # A star at the top shows the new name, and no line there is broken.
    statements = [f"select id, user_id from ({one})" if one.startswith("with") else one for one in statements]
    paths = [f"q/n{number}x.sql" for number in range(len(statements))]
    with tempfile.TemporaryDirectory() as folder:
        repo = Repo(Path(folder) / "shop")
        repo.commit(
            {"downwind.toml": 'dialect = "duckdb"', "schema.sql": SCHEMA} | dict(zip(paths, statements, strict=True))
        )
        repo.edit("schema.sql", "orders (id int, user_id", "orders (id int, account_id")
        assert made(repo) == {}
        after = answers(text(repo, "schema.sql"), [text(repo, path) for path in paths])
    for statement, then, now in zip(statements, answers(SCHEMA, statements), after, strict=True):
        assert then == now, statement
