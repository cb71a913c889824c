"""Fields and assets that go away, and the changes that only look like that."""

import pytest

ORDERS = """
    create table orders (
      id bigint primary key,
      user_id bigint not null,
      amount numeric(10, 2),
      note text
    );
"""
REPORT = """
    select id,
      user_id
    from orders
"""


@pytest.fixture
def shop(repo):
    return repo.commit({"schema.sql": ORDERS, "report.sql": REPORT})


def test_an_unchanged_tree_and_a_changed_comment_pass(shop):
    assert shop.verdict() == []
    shop.write({"schema.sql": "-- about orders\n" + ORDERS.upper(), "report.sql": "/* x */\n" + REPORT})
    assert shop.verdict() == []


def test_a_rename_names_the_changed_line_and_the_reader(shop):
    shop.edit("schema.sql", "user_id", "account_id")
    assert shop.verdict() == ["error field-removed public.orders.user_id at schema.sql:3 <- report report.sql:2"]
    assert "renamed to `account_id`" in shop.check()["findings"][0]["message"]


def test_a_field_that_nobody_reads_may_go(shop):
    assert shop.edit("schema.sql", ",\n  note text", "").verdict() == []


def test_producer_and_reader_may_change_together(shop):
    shop.edit("schema.sql", "user_id", "account_id").edit("report.sql", "user_id", "account_id")
    assert shop.verdict() == []


def test_a_shim_keeps_the_old_name(repo):
    view = "create view v as select id, user_id from orders"
    repo.commit({"schema.sql": ORDERS, "v.sql": view, "r.sql": "select user_id from v"})
    repo.edit("schema.sql", "user_id", "account_id").edit("v.sql", "user_id", "account_id as user_id")
    assert repo.verdict() == []


def test_a_shim_that_forgets_its_filter_breaks(repo):
    repo.commit({"schema.sql": ORDERS, "v.sql": "create view v as select user_id from orders\nwhere user_id > 0"})
    repo.edit("schema.sql", "user_id", "account_id").edit("v.sql", "select user_id", "select account_id as user_id")
    assert repo.verdict()[0] == "error field-removed public.orders.user_id at schema.sql:3 <- public.v v.sql:2"


def test_moved_files_pass(shop):
    shop.write({"schema.sql": None, "db/tables.sql": ORDERS, "report.sql": None, "reports/daily.sql": REPORT})
    assert shop.verdict() == []


def test_stars_carry_a_field_and_the_first_name_breaks(repo):
    repo.commit(
        {
            "schema.sql": ORDERS,
            "a.sql": "create view a as select * from orders",
            "b.sql": "create view b as with x as (select * from a)\nselect user_id as who from x",
            "c.sql": "create view c as select who from b",
        }
    )
    repo.edit("schema.sql", "user_id", "account_id")
    assert repo.verdict() == ["error field-removed public.orders.user_id at schema.sql:3 <- public.b b.sql:2"]
    assert {one["name"] for one in repo.check()["findings"][0]["downstream"]} == {"public.a", "public.c"}


@pytest.mark.parametrize(
    "query",
    [
        "select id from orders where user_id > 0",
        "select o.id from orders o join users u on u.id = o.user_id",
        "select count(*) from orders group by user_id",
        "select id from orders order by user_id",
        "select rank() over (partition by user_id) from orders",
        "select id from orders join users using (user_id)",
        "with unused as (select id, user_id from orders) select id from unused",
        "select 1 from users u where exists (select * from orders o where o.user_id = u.id)",
        "insert into orders (id, user_id) values (1, 2)",
        "update orders set user_id = 1",
        "delete from orders where user_id = $1",
        "select (to_jsonb(o) ->> 'user_id') from orders o",
    ],
)
def test_any_use_of_the_name_breaks(query, repo):
    repo.commit({"schema.sql": ORDERS, "q.sql": query}).edit("schema.sql", "user_id", "account_id")
    (finding,) = repo.check()["findings"]
    assert (finding["rule"], finding["field"], finding["readers"][0]["at"]["path"]) == (
        "field-removed",
        "user_id",
        "q.sql",
    )


def test_the_same_name_elsewhere_is_another_field(shop):
    shop.commit({"other.sql": "create table visits (user_id int); create table archive.orders (user_id int);"})
    assert shop.edit("other.sql", "user_id", "visitor").verdict() == []


@pytest.mark.parametrize("path", ["tests/q.sql", "db/fixtures/q.sql", "vendor/x/q.sql", "node_modules/a/q.sql"])
def test_tests_fixtures_and_vendored_code_do_not_block(path, repo):
    assert repo.commit({"schema.sql": ORDERS, path: REPORT}).edit("schema.sql", "user_id", "account_id").verdict() == []


def test_a_fault_at_the_base_does_not_block_even_when_its_file_moves(shop):
    shop.commit({"old.sql": "select nothing from orders"})
    shop.write({"old.sql": None, "older.sql": "\n\nselect nothing from orders"})
    report = shop.check()
    assert (report["findings"], report["existing_faults"]) == ([], 1)


def test_a_new_read_of_a_missing_field_gets_near_misses(shop):
    shop.write({"new.sql": "select usr_id from orders"})
    assert shop.verdict() == ["error field-unknown public.orders.usr_id at new.sql:1 <- new new.sql:1"]
    assert "`user_id`" in shop.check()["findings"][0]["help"]


def test_an_unknown_field_of_an_open_asset_is_no_error(shop):
    assert shop.write({"new.sql": "select anything from somewhere s join orders o on o.id = s.x"}).verdict() == []


def test_a_rename_inside_one_statement_breaks_it(repo):
    repo.commit({"v.sql": "create view v as with a as (select x as y from t)\nselect y from a"})
    assert repo.edit("v.sql", "x as y", "x as z").verdict() == [
        "error field-unknown public.v.y at v.sql:2 <- public.v v.sql:2"
    ]


def test_views_over_undeclared_tables_break_too(repo):
    repo.commit({"v.sql": "create view v as select\nuser_id, b from raw.events", "r.sql": "select user_id from v"})
    repo.edit("v.sql", "user_id", "user_id as account_id")
    assert repo.verdict() == ["error field-removed public.v.user_id at v.sql:2 <- r r.sql:1"]


def test_a_field_beside_a_star_is_removed_although_the_view_is_open(repo):
    repo.commit(
        {"v.sql": "create view v as select *,\n a + 1 as total from raw.t", "r.sql": "select total, other from v"}
    )
    assert repo.edit("v.sql", "total", "sum").verdict() == [
        "error field-removed public.v.total at v.sql:2 <- r r.sql:1"
    ]


def test_a_list_may_become_a_star_but_a_star_may_not_lose_a_field(repo):
    repo.commit({"v.sql": "create view v as select a, b from raw.t", "r.sql": "select a from v"})
    assert repo.edit("v.sql", "a, b", "*").verdict() == []
    repo.commit()
    for narrower in ("b", "* except (a)"):
        repo.write({"v.sql": f"create view v as select {narrower} from raw.t"})
        assert repo.verdict() == ["error field-removed public.v.a at v.sql:1 <- r r.sql:1"]


def test_an_open_table_in_the_same_query_does_not_hide_a_removal(repo):
    repo.commit({"schema.sql": ORDERS, "r.sql": "select user_id from orders join raw.unknown u on u.k = orders.id"})
    assert repo.edit("schema.sql", "user_id", "account_id").verdict() == [
        "error field-removed public.orders.user_id at schema.sql:3 <- r r.sql:1"
    ]


def test_a_name_that_an_outer_query_captures_is_broken_in_silence(repo):
    query = "select 1 from users where id in (select user_id from orders)"
    repo.commit({"schema.sql": ORDERS, "users.sql": "create table users (id int, user_id int)", "r.sql": query})
    assert repo.edit("schema.sql", "user_id", "account_id").verdict() == [
        "error field-removed public.orders.user_id at schema.sql:3 <- r r.sql:1 (null)"
    ]


def test_a_removed_table_is_one_finding(shop):
    shop.commit({"v.sql": "create view v as select * from orders", "w.sql": "select user_id from v"})
    assert shop.edit("schema.sql", "table orders", "table sales").verdict() == [
        "error asset-removed public.orders at schema.sql:1 <- report report.sql:3, public.v v.sql:1"
    ]
    assert shop.edit("report.sql", "orders", "sales").edit("v.sql", "orders", "sales").verdict() == []


def test_each_service_keeps_its_own_tables(repo):
    repo.commit(
        {
            f"{name}/{file}": text
            for name in ("billing", "auth")
            for file, text in {
                "go.mod": "",
                "schema.sql": "create table users (id int, email text)",
                "q.sql": "select email from users",
            }.items()
        }
    )
    repo.edit("auth/schema.sql", "email", "mail")
    assert repo.verdict() == ["error field-removed public.users.email at auth/schema.sql:1 <- q auth/q.sql:1"]
    assert repo.check()["findings"][0]["asset"] == "auth:public.users"
    repo.write({"auth/schema.sql": None})
    assert repo.verdict() == ["error asset-removed public.users at auth/schema.sql:1 <- q auth/q.sql:1"]


def test_a_name_that_two_services_define_is_a_blind_spot_with_its_cure(repo):
    files = {
        f"{name}/{file}": text
        for name in "ab"
        for file, text in {"go.mod": "", "s.sql": "create table users (x int)"}.items()
    }
    repo.commit(files | {"q.sql": "select x from users"}).edit("a/s.sql", "x int", "y int")
    report = repo.check()
    assert [one["rule"] for one in report["findings"]] == ["field-maybe-read"]
    assert "[[systems]]" in report["blind_spots"][0]["reason"]
    assert report["blind_spots"][0]["near_change"]
    repo.write({"downwind.toml": '[[systems]]\nname = "a"\npaths = ["q.sql"]'})
    assert repo.verdict() == ["error field-removed public.users.x at a/s.sql:1 <- q q.sql:1"]


def test_a_definition_that_becomes_unreadable_is_a_blind_spot_and_no_removal(repo):
    repo.commit(
        {
            "v.sql": "create view v as select a from t",
            "w.sql": "create view w as select * from v",
            "r.sql": "select a from w",
        }
    )
    for broken in ("create view v as select a from from t (", "crate view v as select a from t"):
        repo.write({"v.sql": broken})
        report = repo.check()
        assert (report["findings"], report["blind_spots"][0]["at"]["path"]) == ([], "v.sql")
        assert not repo.check("--strict")["ok"]


def test_a_table_of_the_same_name_that_nothing_defines_is_pointed_out(shop):
    shop.commit({"report.sql": "select user_id from archive.orders"}).edit("schema.sql", "user_id", "account_id")
    report = shop.check()
    assert report["ok"]
    assert "may be a copy" in report["findings"][0]["readers"][0]["evidence"]


def test_a_removal_that_also_shortens_a_union_is_one_finding(shop):
    shop.commit({"u.sql": "create view u as select * from orders\nunion all select 1, 2, 3, 'x'"})
    assert shop.edit("schema.sql", "  user_id bigint not null,\n", "").verdict() == [
        "error field-removed public.orders.user_id at schema.sql:3 <- report report.sql:2, public.u u.sql:2"
    ]
