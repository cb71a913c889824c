"""Each statement is a file of its own, so that one run judges them all."""

from fixing import LOADS, RENAME, SENDS, TABLES, made, text

MOVED = {
    "select user_id, total from orders": "select account_id as user_id, total from orders",
    "SELECT o.USER_ID FROM orders o -- user_id": "SELECT o.ACCOUNT_ID AS USER_ID FROM orders o -- user_id",
    """select "user_id"::text, 'user_id' from orders""": """select "account_id"::text as "user_id", 'user_id' from orders""",
    "select user_id as account_id from orders": "select account_id from orders",
    "select -user_id user_id from orders order by user_id": "select -account_id user_id from orders order by user_id",
    "select p.user_id from payments p join orders o on o.user_id = p.user_id": "select p.user_id from payments p join orders o on o.account_id = p.user_id",
    "with a as (select user_id from orders) select user_id from a": "with a as (select account_id as user_id from orders) select user_id from a",
    "with a as (select * from orders)\nselect user_id\nfrom a where user_id > 0": "with a as (select * from orders)\nselect account_id as user_id\nfrom a where account_id > 0",
    "select user_id from payments where user_id in (select user_id from orders)": "select user_id from payments where user_id in (select account_id from orders)",
    "select user_id from orders, (select 1 as account_id) x": "select orders.account_id as user_id from orders, (select 1 as account_id) x",
    "select o.id from orders o left join payments p using (user_id) where user_id > 1": "select o.id from orders o left join payments p on o.account_id = p.user_id where o.account_id > 1",
    "select user_id from orders a join orders b using (user_id)": "select account_id as user_id from orders a join orders b using (account_id)",
    "insert into payments (user_id) select user_id from orders": "insert into payments (user_id) select account_id from orders",
    "insert into orders (id, user_id) select id, user_id from payments on conflict (id) do update set user_id = excluded.user_id": "insert into orders (id, account_id) select id, user_id from payments on conflict (id) do update set account_id = excluded.account_id",
    "update payments set user_id = o.user_id from orders o": "update payments set user_id = o.account_id from orders o",
    "delete from orders where user_id = :user_id returning user_id": "delete from orders where account_id = :user_id returning account_id as user_id",
    "select user_id from orders union select user_id from payments order by user_id": "select account_id as user_id from orders union select user_id from payments order by user_id",
    "select a.user_id from orders a, orders b order by user_id": "select a.account_id as user_id from orders a, orders b order by user_id",
    "select user_id, from orders union all select user_id from payments": "select account_id as user_id, from orders union all select user_id from payments",
    "select user_id.id, o.user_id from orders o, payments user_id": "select user_id.id, o.account_id as user_id from orders o, payments user_id",
    "select user_id from payments; select user_id from orders": "select user_id from payments; select account_id as user_id from orders",
}


def test_statements_move_and_keep_their_output_names(repo):
    repo.commit(TABLES | {f"q/n{number}x.sql": old for number, old in enumerate(MOVED)}).write(RENAME)
    assert made(repo) == {}
    assert [text(repo, f"q/n{number}x.sql") for number in range(len(MOVED))] == list(MOVED.values())
    assert repo.verdict() == []
    assert repo.run("fix").out == ""


def test_what_is_not_sure_is_left_as_it_is_with_the_reason(repo):
    files = {
        "star.sql": "select * from orders join payments using (user_id)",
        "db/V1_1__function.sql": "create function f() returns bigint language sql as $$ select user_id from orders $$",
    }
    left = made(repo.commit(TABLES | files).write(RENAME))
    assert "write the join with ON" in left["star.sql:1"]
    assert "a migration that has run" in left["db/V1_1__function.sql:1"]
    assert repo.git("status", "--short") == "?? db/V2__rename.sql"


def test_readers_do_not_move_to_a_field_that_only_stands_in_its_place(repo):
    views = {"v.sql": "create view v as select\n  total as amount\nfrom orders", "q.sql": "select amount from v"}
    repo.commit(TABLES | views).edit("v.sql", "total as amount", "total * 100 as cents")
    assert "may mean something else" in made(repo)["q.sql:1"]
    repo.edit("v.sql", "total * 100", "total")
    assert made(repo) == {} and text(repo, "q.sql") == "select cents as amount from v"


def test_a_removed_column_has_no_successor(repo):
    repo.commit(TABLES | {"q.sql": "select total from orders"}).write({"db/V2__x.sql": "alter table orders drop total"})
    assert made(repo) == {"q.sql:1": "nothing takes the place of `total`"}


def test_a_name_that_needs_quotes_gets_them(repo):
    files = {
        "q.sql": "select user_id from orders",
        "job.py": 'import psycopg\npsycopg.connect().execute("select 1 from orders where user_id = 1")',
    }
    repo.commit(TABLES | files).write({"db/V2__x.sql": 'alter table orders rename user_id to "accountId"'})
    assert made(repo) == {}
    assert text(repo, "q.sql") == 'select "accountId" as user_id from orders'
    assert 'where \\"accountId\\" = 1' in text(repo, "job.py")


def test_a_renamed_table(repo):
    files = {
        "q.sql": "select orders.id from public.orders join payments p on p.id = orders.id",
        "wh/dbt_project.yml": "name: wh",
        "wh/models/m.sql": "select id from {{ source('app', 'orders') }}",
        "wh/models/sources.yml": "sources:\n  - name: app\n    schema: public\n    tables:\n      - name: orders  # all\n",
    }
    repo.commit(TABLES | files).write({"db/V2__x.sql": "alter table orders rename to purchases"})
    assert made(repo) == {} and repo.check()["ok"]
    assert text(repo, "q.sql") == "select orders.id from public.purchases as orders join payments p on p.id = orders.id"
    assert text(repo, "wh/models/sources.yml").endswith("- name: orders  # all\n        identifier: purchases\n")


def test_stored_json_falls_back_on_the_old_key(repo):
    moved = {
        "select payload->>'user_id' as a, payload->'meta'->>'user_id' as b from events": "select coalesce(payload->>'account_id', payload->>'user_id') as a, payload->'meta'->>'user_id' as b from events",
        "select case when e.payload #>> '{user_id}' = '1' then 1\nwhen e.payload #>> '{user_id}' = '2' then 2 end as n from events e": "select case when coalesce(e.payload #>> '{account_id}', e.payload #>> '{user_id}') = '1' then 1\nwhen coalesce(e.payload #>> '{account_id}', e.payload #>> '{user_id}') = '2' then 2 end as n from events e",
        "select jsonb_extract_path_text(payload::jsonb, 'user_id') as a from events": "select coalesce(jsonb_extract_path_text(payload::jsonb, 'account_id'), jsonb_extract_path_text(payload::jsonb, 'user_id')) as a from events",
        "with a as (select payload as body from events) select body::jsonb->>'user_id' as a from a": "with a as (select payload as body from events) select coalesce(body::jsonb->>'account_id', body::jsonb->>'user_id') as a from a",
    }
    files = {
        "send.py": SENDS,
        "db/V1__a.sql": "create table events (payload jsonb)",
        "load.py": LOADS,
    }
    repo.commit(files | {f"q/n{number}x.sql": old for number, old in enumerate(moved)})
    assert made(repo.edit("send.py", "user_id", "account_id")) == {}
    assert [text(repo, f"q/n{number}x.sql") for number in range(len(moved))] == list(moved.values())
    assert repo.verdict() == []
