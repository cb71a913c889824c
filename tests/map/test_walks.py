"""The page walks the graph itself, and must agree with `impact` and `trace`."""

from browsing import make_map

TANGLE = {
    "schema.sql": """
        create table events (id int, body jsonb, at timestamp, kind text);
        create table totals (id int, total int);
        create table carry (id int, total int);
        create table people (id int, name text, born date, city text, score int);
    """,
    "views.sql": """
        create view everything as select * from outside.things;
        create view named as select a, b + 1 as c from everything where d > 0 order by e;
        create view copied as select id, body as doc from events order by at;
        create view keyed as select doc->'user'->>'city' as city, doc->>'n' as n from copied;
        create view counted as select count(*) as n from events;
        create view joined as select k.city, n.c from keyed k join named n on n.a = k.n;
    """,
    "back.sql": """
        create view scored as select p.id, p.name, e.id * 2 as score from people p join events e on e.kind = p.city;
        update people set score = scored.score from scored where scored.id = people.id;
        create view best as select name from people where score > 3;
        create view births as select born from people;
    """,
    "loop.sql": """
        insert into totals select id, total + 1 from carry;
        insert into carry select id, total from totals where id > 0;
    """,
}


def agree(map, repo, refs):
    for asset, field in refs:
        for view, command in (("impact", "impact"), ("sources", "trace")):
            name = f"{asset}.{field}" if field else asset
            walked = repo.run(command, name, "--format", "json").json["assets"]
            map.go(asset=asset, field=field, view=view, uses="all")
            cells = (map.texts(f"tbody tr:not(:has(td:text-is('producer'))) {one}") for one in CELLS)
            shown = {title: (depth, HOW[how]) for title, depth, how in zip(*cells, strict=True)}
            expected = {one["title"]: (str(one["depth"]), one["how"]) for one in walked if one["id"] != asset}
            assert shown == expected, (command, name)


CELLS = (".asset", "td:nth-child(3)", "td > .badge")
HOW = {
    **dict.fromkeys(("gets the value", "gives the value"), "value"),
    **dict.fromkeys(("rows depend on it", "decides rows"), "rows"),
    **dict.fromkeys(("only fails to build", "is only named"), "build"),
}


def test_stars_keys_sorts_and_cycles(visit, repo):
    repo.commit(TANGLE)
    ids = {one["name"].rpartition(".")[2]: one["id"] for one in repo.scan()["assets"]}
    names = "events events.body events.body.user.city events.at events.kind things.b things.d things.e joined.city"
    names += " joined.c joined totals.total carry.id counted.n events.id people.score best.name"
    map = visit(make_map(repo))
    agree(map, repo, [(ids[table], field) for table, _, field in (name.partition(".") for name in names.split())])
    assert map.go(asset=ids["totals"], field="total").cards().keys() == {"public.totals", "public.carry"}


def test_the_shop(visit, shop, shop_map):
    refs = [("kafka:checkout.completed", "amount_cents"), ("warehouse:metric.churn", "value")]
    agree(visit(shop_map), shop, [*refs, ("warehouse:board_deck", ""), ("loader:raw.subscriptions", "cancelled_at")])


def test_a_large_graph_is_never_drawn_whole(visit, repo):
    columns = ", ".join(f"c{number} int" for number in range(900))
    views = "".join(f"create view v{number} as select * from wide;\n" for number in range(30))
    repo.commit({"schema.sql": f"create table wide ({columns});", "views.sql": views})
    path = make_map(repo)
    assert path.read_text().count('id="pack-') > 5
    map = visit(path, "asset=shop:public.wide")
    assert len(map.cards()) == 8 and map.text(".canvas .count") == "8 of 31 assets shown"
    assert len(map.click("button", "Show 23 more readers").cards()) == 20
    assert len(map.texts(".panel .column")) < 100
    map.page.get_by_role("searchbox", name="Search 900 fields").fill("c899")
    assert map.reload().texts(".panel .column .mono") == ["c899"]
    assert set(map.click("link", "c899").texts(".card .path")) == {"c899"}
    assert len(map.click("tab", "Impact").table()) == 30
