"""Replicas, namesakes and declared copies are joined by what they are, and `check` says how far that went."""

import pytest

from support import Repo

PARCELS = "create table parcels (id int, weight_g int, carrier text, note text);"
APP = {"db.sql": PARCELS, "pyproject.toml": '[project]\nname = "depot-service"'}
RENAME = ("db.sql", "weight_g", "grams")


def dbt(schema="landing", folder="lake/", **reads):
    """A project with a model for each source table."""
    tables = ", ".join(f"{{name: {table}}}" for table in reads)
    files = {
        "dbt_project.yml": "name: lake",
        "models/s.yml": f"sources: [{{name: s, schema: {schema}, tables: [{tables}]}}]",
    }
    files |= {
        f"models/m_{name}.sql": f"select {columns} from {{{{ source('s', '{name}') }}}}"
        for name, columns in reads.items()
    }
    return {folder + path: text for path, text in files.items()}


def found(repo, level="error"):
    """The names of the readers in findings of a level."""
    return sorted(
        one["name"] for finding in repo.check()["findings"] if finding["level"] == level for one in finding["readers"]
    )


def listing(**repos):
    return "".join(f'[[repos]]\nname = "{name}"\n{how}\n' for name, how in repos.items())


def copy(source, target):
    return f'[[copies]]\nfrom = "{source}"\nto = "{target}"\n'


@pytest.mark.parametrize(
    "query",
    [
        "select weight_g from lake.raw__depot__parcels",
        "select weight_g, _fivetran_synced, loaded_at from replica.parcels",
        "select id, weight_g from raw_pg_public_parcels",
        "select weight_g, carrier from raw.acme__parcels_cdc",
        "with p as (select * from depot.parcels) select p.weight_g from p",
    ],
)
def test_a_plain_replica_is_one(query, repo):
    repo.commit(APP | {"bi/go.mod": "", "bi/q.sql": query})
    assert repo.edit("db.sql", "note", "memo").verdict() == []
    assert repo.edit(*RENAME).verdict() == ["error field-removed public.parcels.weight_g at db.sql:1 <- q bi/q.sql:1"]
    assert repo.write({"db.sql": ""}).verdict() == ["error asset-removed public.parcels at db.sql:1 <- q bi/q.sql:1"]


def test_a_replica_is_read_past_stars_and_has_its_originals_types(repo):
    late = {"lake/models/late.sql": "select weight_g + 1 as w from {{ ref('m_raw_parcels') }}"}
    repo.commit(APP | dbt(raw_parcels="*") | late)
    assert repo.edit("db.sql", "weight_g int", "weight_g uuid").verdict()[0].startswith("error type-changed")
    assert found(repo.edit(*RENAME)) == ["late"]


@pytest.mark.parametrize(
    "query",
    [
        "select weight_g, carrier from stripe.parcels",
        "select weight_g, height, width, depth from raw.parcels",
        "select weight_g, carrier from archived_parcels",
        "insert into parcels (weight_g) select weight_g from staging.parcels",
    ],
)
def test_what_is_only_like_a_replica_does_not_block(query, repo):
    repo.commit(APP | {"q.sql": query}).edit(*RENAME).write({"q.sql": query.replace("(weight_g)", "(grams)")})
    assert found(repo) == []


def test_another_applications_replica_is_not_ours(repo):
    columns = "id, weight_g, carrier"
    repo.commit(APP | dbt(raw__depot__parcels=columns, raw__harbour__parcels=columns)).edit(*RENAME)
    assert (found(repo), found(repo, "warning")) == (["m_raw__depot__parcels"], [])


def test_with_no_name_to_go_by_the_replica_with_far_more_of_our_tables_is_ours(repo):
    tables = "".join(f"create table t{n} (id int, c{n} int);" for n in range(6))
    reads = {f"raw__{app}__t{n}": f"c{n}" for app, count in (("north", 6), ("south", 2)) for n in range(count)}
    repo.commit({"db.sql": tables} | dbt(**reads)).edit("db.sql", "c0", "d0")
    assert (found(repo), found(repo, "warning")) == (["m_raw__north__t0"], [])


def test_a_replica_keeps_its_name_as_a_source(repo):
    assert "m_raw_parcels" in repo.commit(APP | dbt(raw_parcels="weight_g")).run("impact", "s.raw_parcels").out


def maybe(repo):
    (finding,) = repo.check()["findings"]
    assert (finding["rule"], finding["level"], repo.check("--strict")["ok"]) == ("field-maybe-read", "warning", False)
    return [one["name"] for one in finding["readers"]]


def test_where_several_could_be_the_replica_their_readers_are_named(repo):
    late = {"lake/models/late.sql": "select id, weight_g from {{ ref('m_raw__south__parcels') }}"}
    repo.commit(APP | dbt(raw__north__parcels="id, weight_g", raw__south__parcels="*") | late)
    assert maybe(repo.edit(*RENAME)) == ["late", "m_raw__north__parcels"]
    assert maybe(repo.write({"db.sql": ""})) == ["m_raw__north__parcels", "m_raw__south__parcels"]


@pytest.mark.parametrize("how", ["path", "facts"])
@pytest.mark.parametrize(
    "others",
    [
        {"bi": {"q.sql": "select weight_g from parcels", "sql/schema.sql": PARCELS}},
        {"bi": {"q.sql": "select weight_g from parcels"}, "post": {"db/V1__a.sql": PARCELS}},
        {"bi": {"q.sql": "select weight_g from raw.parcels"}, "post": {"db/V1__a.sql": PARCELS}},
    ],
)
def test_where_columns_cannot_settle_a_namesake_its_reader_is_named(others, how, repo):
    assert maybe(with_others(repo, how, **others).edit(*RENAME)) == ["q"]


def test_a_replica_that_spells_columns_its_own_way(repo):
    repo.commit({"db.sql": 'create table "Parcel" (id int, "weightGrams" int, "zipCode" text)'})
    repo.commit(dbt(raw_parcel="weight_grams, zipcode"))
    assert maybe(repo.edit("db.sql", "weightGrams", "mass")) == ["m_raw_parcel"]
    assert maybe(repo.commit().edit("db.sql", "zipCode", "zip")) == ["m_raw_parcel"]


def test_columns_choose_among_the_originals(repo):
    other = {"post/go.mod": "", "post/db.sql": "create table parcels (id int, weight_g int, stamp text)"}
    repo.commit(APP | other | dbt(raw_parcels="weight_g, carrier"))
    assert repo.edit("post/db.sql", "weight_g", "grams").verdict() == []
    assert found(repo.edit(*RENAME)) == ["m_raw_parcels"]


def test_a_vendors_export_is_a_copy_of_the_events(repo):
    sender = """
        import requests
        def track(card, zone):
            event = {"event_type": "tap", "event_properties": {"card_scheme": card, "fare_zone": zone}}
            requests.post("https://api2.amplitude.com/2/httpapi", json={"events": [event]})
        """
    keys = "city, dma, os_name, event_properties->>'card_scheme' as a, event_properties->>'fare_zone' as b"
    others = (
        "event_type, event_properties->>'card_scheme' as a, event_properties->>'x' as x, event_properties->>'y' as y"
    )
    repo.commit({"track.py": sender} | dbt("external_amplitude", taps_events=keys, blog_events=others))
    assert found(repo.edit("track.py", "card_scheme", "brand")) == ["m_taps_events"]


def with_others(repo, how="path", **others):
    places = {}
    for name, files in others.items():
        other = Repo(repo.root.parent / name).commit(files)
        assert how == "path" or other.run("publish", f"../{name}.json").code == 0
        places[name] = f'{how} = "../{name}{".json" * (how == "facts")}"'
    return repo.commit(APP | {"downwind.toml": listing(**places)})


@pytest.mark.parametrize("how", ["path", "facts"])
def test_ddl_for_a_local_container_hides_no_reader(how, repo):
    local = {
        "docker/init.sql": PARCELS + "insert into parcels (id) values (1)",
        "weekly.sql": "select weight_g from parcels",
    }
    assert with_others(repo, how, digest=local).edit("db.sql", "note", "memo").verdict() == []
    assert found(repo.edit(*RENAME)) == ["weekly"]
    assert "weekly" in found(repo.write({"db.sql": ""}))


def test_a_service_that_writes_its_table_owns_it_wherever_the_ddl_is(repo):
    own = {"docker/init.sql": PARCELS, "job.sql": "update parcels set weight_g = weight_g + 1"}
    assert with_others(repo, digest=own).edit(*RENAME).verdict() == []


@pytest.mark.parametrize("how", ["path", "facts"])
@pytest.mark.parametrize(("theirs", "read"), [("parcels", "parcels"), ("land.parcels", "land.parcels")])
def test_an_unrelated_table_of_the_name_hides_no_reader(theirs, read, how, repo):
    third = {"db.sql": f"create table {theirs} (id int, acres int)"}
    with_others(repo, how, bi={"q.sql": f"select id, weight_g from {read}"}, surveyor=third)
    assert repo.check()["existing_faults"] == 0
    assert found(repo.edit(*RENAME)) == ["q"]


def test_a_break_does_not_send_its_reader_to_a_namesake(repo):
    third = {"db.sql": "create table land.parcels (id int, weight_g int)"}
    with_others(repo, bi={"q.sql": "select weight_g from public.parcels"}, surveyor=third)
    assert found(repo.edit(*RENAME)) == ["q"]


@pytest.mark.parametrize("source", ["depot:public.*", "shop:public.*", "depot.public.*", "public.*"])
def test_a_copy_does_not_depend_on_the_folders_name(source, repo):
    repo.commit({"db.sql": PARCELS, "downwind.toml": copy(source, "x_*")} | dbt(x_parcels="weight_g"))
    assert found(repo.edit(*RENAME)) == ["m_x_parcels"]


@pytest.mark.parametrize("how", ["path", "facts"])
@pytest.mark.parametrize("place", ['path = "../shop"', 'git = "https://example.com/elsewhere.git"'])
def test_nor_on_what_another_repository_calls_ours(place, how, repo):
    config = listing(backend=place) + copy("backend:public.parcels", "landing.shipments")
    with_others(repo, how, lake=dbt(folder="", shipments="weight_g") | {"downwind.toml": config})
    assert found(repo.edit(*RENAME)) == ["m_shipments"]


def test_another_repositorys_copy_of_a_third_is_not_ours(repo):
    config = (
        listing(a='path = "../shop"', b='path = "../absent"') + copy("a:public.*", "a_*") + copy("b:public.*", "b_*")
    )
    with_others(
        repo, lake=dbt(folder="", a_parcels="weight_g", b_parcels="weight_g, carrier") | {"downwind.toml": config}
    )
    assert found(repo.edit(*RENAME)) == ["m_a_parcels"]


@pytest.mark.parametrize(
    ("source", "target", "said"), [("sales.*", "x_*", "sales.*"), ("public.*", "typo_*", "typo_*")]
)
def test_a_copy_that_joins_nothing_is_exit_2(source, target, said, repo):
    run = repo.commit(APP | dbt(x_parcels="weight_g") | {"downwind.toml": copy(source, target)}).run("check")
    assert (run.code, "downwind.toml:2" in run.err, said in run.err) == (2, True, True)


def test_a_copy_may_come_with_its_first_reader(repo):
    assert (
        repo.commit(APP).write(dbt(x_parcels="weight_g") | {"downwind.toml": copy("public.*", "x_*")}).verdict() == []
    )


def test_the_last_line_says_what_was_covered(repo):
    with_others(repo, lake=dbt(folder="", raw__depot__parcels="weight_g", charges="amount"))
    assert repo.run("check").out.splitlines()[-1].endswith("Covered 2 repositories, with 1 of 2 source tables joined.")
    assert repo.check()["coverage"] == {"repos": ["shop", "lake"], "sources": 2, "joined": 1}


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [("downwind.toml", copy("parcels", "landing.boxes"), ""), ("lake/models/s.yml", "landing", "yard")],
)
def test_a_change_that_parts_a_source_from_its_maker_is_a_finding(path, old, new, repo):
    repo.commit(APP | dbt(boxes="weight_g") | {"downwind.toml": copy("parcels", "landing.boxes")}).edit(path, old, new)
    (line,) = repo.verdict()
    assert line.startswith("warning join-lost") and line.endswith(f"at {path}:1 <- m_boxes lake/models/m_boxes.sql:1")
    assert not repo.check("--strict")["ok"]


def test_a_source_that_is_no_longer_read_is_no_loss(repo):
    repo.commit(APP | dbt(raw_parcels="weight_g")).write({"lake/models/m_raw_parcels.sql": None})
    assert repo.verdict() == []
