"""Breaks that take no column away: values, keys and routines. Each stands beside the safe change that looks like it."""

import pytest

from support import Repo

ENUM = """
create type stage as enum ('new', 'paid', 'lost');
create table deals (id int primary key, stage stage not null, kind text constraint kinds check (kind in ('a', 'b')));
"""
RENAME = "alter type stage rename value 'paid' to 'settled';"
RELIST = "alter table deals drop constraint kinds, add constraint kinds check (kind in ({}));"
KEYS = """
create table meters (id int primary key, serial text not null unique, site int, bay int, note text);
create unique index by_place on meters (site, bay);
create table reads (serial text not null, n int);
"""
UPSERT = "insert into meters (id, serial, site, bay) values (1, 'a', 1, 1) on conflict {} do nothing;"
DROP_KEY = "alter table meters drop constraint meters_serial_key;"
TAX = """
create table items (id int, price int, name text);
create function tax(amount int, rate int default 20) returns int language sql as $$ select amount * rate $$;
"""
NEW_TAX = "drop function tax; create function tax({}) returns int language sql as $$ select 1 $$;"
CALL = "select tax(price) from items;"
TRIGGER = (
    TAX
    + """
create function touch() returns trigger language plpgsql as $$ begin return new; end $$;
create trigger touched before insert on items for each row execute function touch();
"""
)
LEVELS = "create table rooms (level int check (level in (1, 2, 3)));"
SPOT = "create type spot as (aisle text, bay int); create table racks (id int, at spot);"
AREA = "create table rooms (w int, h int, tag int, area int generated always as (w * h) stored);"
COUNTS = "create function n() returns int language plpgsql as $$ declare k int; begin {} return k; end $$;"
CASE = "select case stage when 'new' then 1 when 'paid' then 2 when 'lost' then 3 {} end from deals;"
TWO = "create table trips (id int, depot int); create table depots (depot int, town text, size int);"
NATURAL = "select id from trips natural join depots;"
LOOSEN = "alter table meters alter column serial drop not null;"

# The first migration, a script, the second migration, and the finding.
MIGRATIONS = [
    (ENUM, "select id from deals where stage = 'paid';", RENAME, "error value-removed"),
    (ENUM, "select id from deals where stage = 'new';", RENAME, ""),
    (ENUM, "select id from deals where stage in ('paid', 'settled');", RENAME, "error value-removed"),
    (ENUM, "select id from deals where stage::text in ('paid', 'settled');", RENAME, ""),
    (ENUM, "select id from deals where stage = any(array['paid'::stage, 'new']);", RENAME, "error value-removed"),
    (ENUM, "insert into deals values (1, 'paid', 'a');", RENAME, "error value-removed"),
    (ENUM + "create view v as select id from deals where stage = 'paid';", "select id from v;", RENAME, ""),
    (ENUM + "create view v as select stage as s from deals;", "select 1 from v where s <> 'paid';", RENAME, "error value-removed"),
    (ENUM, "select id from deals where kind = 'b';", RELIST.format("'a', 'c'"), "error value-removed"),
    (ENUM, "select id from deals where kind = 'b';", RELIST.format("'a', 'b', 'c'"), ""),
    (ENUM, "select id from deals where kind = 'a';", "update deals set kind = 'c' where kind = 'b';" + RELIST.format("'a', 'c'"), ""),
    (ENUM, CASE.format(""), "alter type stage add value 'held';", "warning value-unhandled"),
    (ENUM, CASE.format("else 0"), "alter type stage add value 'held';", ""),
    (ENUM, "select sum(case when stage = 'new' then 1 end) from deals;", "alter type stage add value 'held';", ""),
    (KEYS, UPSERT.format("(serial)"), DROP_KEY, "error key-removed"),
    (KEYS, UPSERT.format("(id)"), DROP_KEY, ""),
    (KEYS, UPSERT.format(""), DROP_KEY, "error key-removed"),
    (KEYS, UPSERT.format("(serial)"), DROP_KEY + "create unique index on meters (serial);", ""),
    (KEYS, UPSERT.format("(serial)"), DROP_KEY + "create unique index on meters (serial) where site > 0;", "error key-removed"),
    (KEYS, UPSERT.format("(bay, site)"), "drop index by_place;", "error key-removed"),
    (KEYS, UPSERT.format("(bay, site)"), "alter index by_place rename to by_spot;", ""),
    (KEYS, UPSERT.format("on constraint meters_pkey"), "alter table meters rename constraint meters_pkey to pk;", "error key-removed"),
    (KEYS, "select n, note from reads join meters using (serial);", DROP_KEY, "warning key-removed"),
    (KEYS, "select n from reads r join meters m on m.serial = r.serial and m.id = r.n;", DROP_KEY, ""),
    (KEYS, "insert into reads select serial, id from meters;", LOOSEN, "error null-refused"),
    (KEYS, "insert into reads select serial, id from meters where serial is not null;", LOOSEN, ""),
    (KEYS, "insert into reads select coalesce(serial, '-'), id from meters;", LOOSEN, ""),
    (KEYS, "insert into reads (serial) values ('a');", "alter table reads add k int default null not null;", "error required-omitted"),
    (KEYS, "insert into reads (serial) values ('a');", "alter table reads add k int default 0 not null;", ""),
    (TWO, NATURAL, "alter table depots rename depot to no;", "error join-changed"),
    (TWO, NATURAL, "alter table trips add size int;", "error join-changed"),
    (TWO, NATURAL, "alter table depots rename depot to no; alter table trips rename depot to no;", ""),
    (TWO, NATURAL, "alter table depots drop size;", ""),
    (TAX, CALL, "alter table items alter price type text;", "error routine-changed; warning type-changed"),
    (TAX, CALL, "alter table items alter price type smallint;", "warning type-changed"),
    (TAX, CALL, "drop function tax(int, int);", "error routine-changed"),
    (TAX, CALL, "alter function tax rename to vat;", "error routine-changed"),
    (TAX + "create view v as select tax(price) t from items;", "select t from v;", "alter function tax rename to vat;", ""),
    (TAX, CALL, NEW_TAX.format("amount int, rate int"), "error routine-changed"),
    (TAX, CALL, NEW_TAX.format("amount text"), "error routine-changed"),
    (TAX, CALL, NEW_TAX.format("sum numeric, a int = 1, b int = 2"), ""),
    (TAX, "select public.tax(amount => 1);", NEW_TAX.format("sum int"), "error routine-changed"),
    (TAX, "select other.tax(price) from items;", "drop function tax;", ""),
    (TAX, COUNTS.format("k := tax(1);"), "drop function tax;", "error routine-changed"),
    (TAX + "create procedure tidy(n int) language sql as $$ delete from items $$;", "call tidy(1);", "drop procedure tidy;", "error routine-changed"),
    (TAX, COUNTS.format("k := max(price) from items;"), "alter table items drop price;", "error field-removed"),
    (TAX, COUNTS.format("if count(*) > 0 from items where price > k then k = 1; end if;"), "alter table items drop price;", "error field-removed"),
    (TAX, COUNTS.format("k := max(price) from items where id > k;"), "alter table items drop name;", ""),
    (TRIGGER, "select id from items;", "drop function touch();", "error routine-changed"),
    (TRIGGER, "select id from items;", "drop function touch() cascade;", ""),
    (LEVELS, "select 1 from rooms where level = 3;", "alter table rooms add check (level in (1, 2));", "error value-removed"),
    (LEVELS, "select 1 from rooms where level = 2;", "alter table rooms add check (level in (1, 2));", ""),
    (SPOT, "select (at).bay from racks;", "alter type spot drop attribute bay;", "error field-removed"),
    (SPOT, "select (r.at).bay from racks r;", "alter type spot rename attribute bay to slot;", "error field-removed"),
    (SPOT, "select (at).aisle from racks;", "alter type spot drop attribute bay, add attribute n int;", ""),
    (AREA, "select area from rooms;", "alter table rooms drop w cascade;", "error field-removed"),
    (AREA, "select area from rooms;", "alter table rooms drop tag cascade;", ""),
    ('create table hits (id int, "@time" int);', 'select "@time" from hits;', 'alter table hits drop "@time";', "error field-removed"),
]  # fmt: skip


def found(repo):
    return "; ".join(" ".join(one.split()[:2]) for one in repo.verdict())


@pytest.mark.parametrize(("schema", "reader", "migration", "expected"), MIGRATIONS)
def test_a_migration_is_judged_by_what_its_readers_rely_on(repo, schema, reader, migration, expected):
    repo.commit({"db/V1__init.sql": schema, "jobs/job.sql": reader})
    repo.write({"db/V2__change.sql": migration})
    assert found(repo) == expected


def test_a_finding_shows_the_value_its_cause_and_its_reader(repo):
    repo.commit({"db/V1__init.sql": ENUM, "jobs/job.sql": "select id\nfrom deals\nwhere stage = 'paid';"})
    repo.write({"db/V2__change.sql": "\n" + "-- Finance calls it so.\n" + RENAME})
    assert repo.verdict() == ["error value-removed public.deals.stage at db/V2__change.sql:2 <- job jobs/job.sql:3"]


def test_a_type_reaches_the_tables_of_other_files(repo):
    types, tables = ENUM.strip().split("\n")
    repo.commit({"types.sql": types, "tables.sql": tables, "job.sql": "select id from deals where stage = 'lost';"})
    repo.edit("types.sql", "'paid', ", "")
    assert found(repo) == ""
    repo.edit("types.sql", "'lost'", "'gone'")
    assert found(repo) == "error value-removed"


def test_the_literals_of_a_view_are_its_values(repo):
    tiers = "create view tiers as select case when price > 9 then 'gold' else 'tin' end as tier from items;"
    repo.commit({"schema.sql": TAX, "tiers.sql": tiers, "job.sql": "select count(*) from tiers where tier = 'gold';"})
    repo.edit("tiers.sql", "'tin'", "'lead'")
    assert "value-removed" not in found(repo)
    repo.edit("tiers.sql", "'gold'", "'top'")
    assert "error value-removed" in found(repo)


def test_a_value_that_another_branch_of_a_union_brings_stays(repo):
    table = "create table {} (kind text check (kind in ('a', 'b')));"
    both = "create view every as select kind from one union all select kind from two;"
    files = {"one.sql": table.format("one"), "two.sql": table.format("two"), "every.sql": both}
    repo.commit(files | {"job.sql": "select 1 from every where kind = 'b';"})
    repo.edit("one.sql", "'b'", "'c'")
    assert found(repo) == ""
    repo.edit("two.sql", "'b'", "'c'")
    assert found(repo) == "error value-removed"


OTHER_ENGINES = [
    ("mysql", "create table t (id int, s varchar(9), n int, primary key (id), unique key by_s (s));",
     "insert into t (s, n) values ('a', 1) on duplicate key update n = n + 1;",
     "alter table t drop index by_s;", "alter table t drop primary key;"),
    ("mysql", "create table t (id int, s enum('a', 'b'));", "select id from t where s = 'b';",
     "alter table t modify s enum('a', 'c');", "alter table t modify s enum('a', 'b', 'c');"),
    ("mysql", "create table t (a date, date date);", "select date_format(a, get_format(date, 'ISO')) from t;",
     "alter table t drop a;", "alter table t drop date;"),
    ("tsql", "create procedure dbo.p @a int, @b as int = 1 as select 1", "exec dbo.p @a = 1",
     "alter procedure dbo.p @z int as select 1", "alter procedure dbo.p @a int, @c int = 2 as select 1"),
    ("duckdb", "create table t (id int, t_a int, t_b int);", "select id, columns('^t_') from t;",
     "alter table t drop t_a; alter table t drop t_b;", "alter table t drop t_a;"),
    ("tsql", "create table s (k int, n int, x int); create table t (k int, n int);",
     "merge t with (holdlock) a using s as b on a.k = b.k when matched then update set a.n = b.n;",
     "alter table s drop column n;", "alter table s drop column x;"),
    ("clickhouse", "create table s (a Int8, b Int8) engine = Log; create table t (a Int8, b Int8, c Int8) engine = Log;"
     "create materialized view mv to t as select a, b from s;", "select a from t;",
     "alter table t drop column b;", "alter table t drop column c;"),
    ("clickhouse", "create table s (a Int8, b Int8) engine = Log; create table t (a Int8, b Int8, c Int8) engine = Log;"
     "create materialized view mv to t as select a, b from s;", "select a from t;",
     "alter table mv modify query select a, b as z from s;", "alter table mv modify query select a, b, a as c from s;"),
]  # fmt: skip


@pytest.mark.parametrize(("dialect", "schema", "reader", "breaks", "safe"), OTHER_ENGINES)
def test_other_engines(repo, dialect, schema, reader, breaks, safe):
    repo.commit({"downwind.toml": f'dialect = "{dialect}"', "db/V1__init.sql": schema, "jobs/job.sql": reader})
    report = repo.write({"db/V2__change.sql": safe}).check()
    assert (report["findings"], report["blind_spots"]) == ([], [])
    assert not repo.write({"db/V2__change.sql": breaks}).check()["ok"]


def test_the_old_scripts_of_an_extension_are_history(repo):
    old = "create table jobs (id int, due date); update jobs set due = null;"
    repo.commit(
        {
            "sql/cron--1.0.sql": old,
            "sql/cron--1.0--1.1.sql": "update jobs set due = now();",
            "q.sql": "select id from jobs;",
        }
    )
    repo.write(
        {"sql/cron--1.1--1.2.sql": "alter table jobs drop due;", "sql/cron--1.2--1.1.sql": "alter table jobs drop id;"}
    )
    assert found(repo) == ""
    assert found(repo.edit("sql/cron--1.1--1.2.sql", "due", "id")) == "error field-removed"


@pytest.mark.parametrize(
    ("reader", "old", "new", "expected"),
    [
        ("select id from deals where stage = 'paid';", "'paid'", "'settled'", "error value-removed"),
        ("select id from deals where stage = 'new';", "'paid'", "'settled'", ""),
        ("select id * 2 from deals;", "id int", "id text", "error type-changed"),
        ("select id * 2 from deals;", "id int", "id bigint", ""),
        ("insert into deals (id) values (1) on conflict (id) do nothing;", " primary key", "", "error key-removed"),
    ],
)
def test_published_facts_carry_what_is_relied_on(repo, tmp_path, reader, old, new, expected):
    other = Repo(tmp_path / "reports").commit({"job.sql": reader + "\nselect 1 from deals where kind = 'hunter2';"})
    assert other.run("publish", repo.root / "reports.json").code == 0
    assert "hunter2" not in (repo.root / "reports.json").read_text()
    repo.commit({"schema.sql": ENUM, "downwind.toml": '[[repos]]\nname = "reports"\nfacts = "reports.json"'})
    assert found(repo.edit("schema.sql", old, new)) == expected
