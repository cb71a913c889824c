"""What becomes of each use of a removed name that following the code forwards does not reach."""

import pytest

from support import place

DJANGO = {
    "manage.py": "import django\n",
    "yard/__init__.py": "",
    "yard/models.py": """
        from django.db import models
        class Boat(models.Model):
            hull_number = models.TextField()
            title = models.TextField()
        class Berth(models.Model):
            title = models.TextField()
            boat = models.ForeignKey(Boat, models.CASCADE, related_name="berths")
    """,
}
HEAD = "from django.shortcuts import render\nfrom yard.models import Berth, Boat\n"
BLOCKS, LISTED, PASSES = "blocks", "listed", "passes"


def outcome(repo, path, *args):
    """Of the lines of one file."""
    for finding in repo.check(*args)["findings"]:
        if any(reader["at"]["path"] == path for reader in finding["readers"]):
            return LISTED if finding["rule"] == "field-maybe-read" else BLOCKS
    return PASSES


def renamed(repo, files, name):
    repo.commit(DJANGO | files)
    text = (repo.root / "yard/models.py").read_text()
    return repo.write({"yard/models.py": text.replace(f" {name} =", " fresh =", 1)})


# `title` is Berth's too, so only what it is asked of can settle it.
SHARED_NAME = {
    "a helper's result": (
        BLOCKS,
        "def pick(rows): return rows[0]\ndef f(): return pick(list(Boat.objects.all())).title",
    ),
    "a caller's row": (BLOCKS, "def show(x): return x.title\ndef f(): return show(Boat.objects.first())"),
    "a sort key": (BLOCKS, "def f(): return sorted(Boat.objects.all(), key=lambda x: x.title)"),
    "attrgetter": (
        BLOCKS,
        "from operator import attrgetter\ndef f(): return max(Berth.objects.all(), key=attrgetter('boat.title'))",
    ),
    "getattr over a list": (BLOCKS, "def f(x: Boat): return [getattr(x, key) for key in ('id', 'title')]"),
    "the last turn's row": (
        BLOCKS,
        "def f():\n    last = None\n    for x in Boat.objects.all():\n        if last: print(last.title)\n        last = x",
    ),
    "named for the model": (BLOCKS, "def f(old_boat): return old_boat.title"),
    "an element of the like": (BLOCKS, "def f(fleet): return [b.title for b in fleet.boats]"),
    "untyped": (LISTED, "def f(thing): return thing.title"),
    "someone else's boat": (LISTED, "def f(vendor_boat): return vendor_boat.title"),
    "the other model": (PASSES, "def pick(rows): return rows[0]\ndef f(): return pick(Berth.objects.all()).title"),
    "the other model's caller": (PASSES, "def show(x): return x.title\ndef f(): return show(Berth.objects.first())"),
    "named for the other": (PASSES, "def f(berth): return berth.title"),
    "a class of its own": (PASSES, "class Page:\n    title = ''\n    def f(self): return self.title"),
    "a library's type": (PASSES, "import stripe\ndef f(boat: stripe.Product): return boat.title"),
    "a library's result": (PASSES, "import feedparser\ndef f(): return feedparser.parse('x').title"),
    "a method": (PASSES, "def f(word): return word.title()"),
    "a request": (PASSES, "def f(request): return request.POST['title']"),
    "a local, a comment and prose": (PASSES, "def f(title):\n    # boat.title\n    return title, 'No boat.title here'"),
    "a key of its own": (PASSES, "def f(boat: Boat): return {'title': boat.id}"),
}


@pytest.mark.parametrize("name", SHARED_NAME)
def test_a_name_that_two_models_have(repo, name):
    expected, code = SHARED_NAME[name]
    assert outcome(renamed(repo, {"yard/use.py": HEAD + code}, "title"), "yard/use.py") == expected


OWN_NAME = {
    "untyped": (BLOCKS, "yard/use.py", "def f(thing): return thing.hull_number"),
    "a list of fields": (BLOCKS, "yard/use.py", "def f(thing): thing.save(update_fields=['hull_number'])"),
    "a template": (BLOCKS, "yard/templates/a.html", "<p>{{ thing.hull_number }}</p>"),
    "Ruby": (BLOCKS, "tools/list.rb", "puts boat.hull_number"),
    "SQL in Ruby": (BLOCKS, "tools/list.rb", 'db.run <<~SQL\n  select id,\n    hull_number\n  from yard_boat\nSQL\n'),
    "SQL in XML": (BLOCKS, "yard/report.xml", "<query>select hull_number from yard_boat</query>"),
    "SQL in YAML": (LISTED, "jobs/export.yml", "query: select hull_number from yard_boat"),
    "a browser": (LISTED, "yard/static/app.js", "show(boat.hull_number)"),
    "declared elsewhere": (LISTED, "yard/use.py", "class Form:\n    hull_number = 1\ndef f(thing): return thing.hull_number"),
    "an interpolation": (BLOCKS, "tools/list.rb", 'puts "No. #{boat.hull_number}"'),
    "a path in a setting": (LISTED, "yard/export.yml", "columns: [yard_boat.hull_number]"),
    "a message's key": (PASSES, "yard/messages.properties", "label.boat.hull_number=Hull\nboat.hull_number.hint=On the bow"),
    "a translation in Ruby": (PASSES, "tools/list.rb", 'puts t("boat.hull_number")'),
    "a translation in a template": (PASSES, "yard/templates/a.html", "{{ 'boat.hull_number' | translate }}"),
    "a translation in Go's templates": (PASSES, "yard/templates/a.html", '{{ t "form.boat.hull_number" }}'),
    "a package": (PASSES, "tools/List.kt", "import com.yard.boat.hull_number.Plate\nval x: com.yard.boat.hull_number.Plate"),
    "the tool that runs migrations": (BLOCKS, "yard/migrate/run.py", HEAD + "def f(x: Boat): return x.hull_number"),
    "a file that is named like a change log": (BLOCKS, "yard/changes.py", "def f(boat): return boat.hull_number"),
    "a helper of migrations": (PASSES, "yard/migrations/helpers.py", "def fill(boat): boat.hull_number = 1"),
    "a comment in Ruby": (PASSES, "tools/list.rb", "# boat.hull_number"),
    "a comment in a template": (PASSES, "yard/templates/a.html", "{# boat.hull_number #}<!-- boat.hull_number -->"),
    "a template's text": (PASSES, "yard/templates/a.html", "<label>hull_number of the boat</label>"),
    "another table's SQL": (PASSES, "tools/list.rb", "boat = db.run('select hull_number from wrecks')"),
    "prose": (PASSES, "notes.md", "boat.hull_number"),
    "a test": (PASSES, "tests/test_boats.py", "def test(boat): assert boat.hull_number"),
    "an old migration": (PASSES, "yard/migrations/0002_fill.py", "def fill(boat): boat.hull_number = 1"),
}  # fmt: skip


@pytest.mark.parametrize("name", OWN_NAME)
def test_a_name_that_one_model_has(repo, name):
    expected, path, text = OWN_NAME[name]
    assert outcome(renamed(repo, {path: text}, "hull_number"), path) == expected


def test_a_browser_is_safe_while_the_service_sends_the_old_key(repo):
    files = {"yard/api.py": HEAD + "def f(boat: Boat): return {'hull_number': boat.hull_number}"}
    renamed(repo, files | {"yard/static/app.js": "show(boat.hull_number)"}, "hull_number")
    assert repo.edit("yard/api.py", "boat.hull_number", "boat.fresh").verdict() == []


def test_a_property_under_the_old_name_is_a_shim(repo):
    renamed(repo, {"yard/use.py": "def f(boat): return boat.hull_number"}, "hull_number")
    shim = "    @property\n    def hull_number(self): return self.fresh\nclass Berth"
    assert repo.edit("yard/models.py", "class Berth", shim).verdict() == []


def test_an_attribute_that_is_renamed_while_its_column_stays(repo):
    repo.commit(
        DJANGO | {"yard/use.py": "def f(boat): return boat.hull_number", "r.sql": "select hull_number from yard_boat"}
    )
    repo.edit("yard/models.py", "hull_number = models.TextField(", 'hull = models.TextField(\n db_column="hull_number"')
    (finding,) = repo.check()["findings"]
    assert finding["message"] == "`Boat.hull_number` was renamed to `hull` but is still read"
    assert [place(one["at"]) for one in finding["readers"]] == ["yard/use.py:1"]


def test_what_the_change_rewrote_in_a_file_holds_for_the_rest_of_it(repo):
    code = "class Form:\n    hull_number = 1\ndef f(x): return x.hull_number\n\n\ndef g(x): return x.hull_number, 1"
    renamed(repo, {"yard/use.py": code}, "hull_number").edit("yard/use.py", "x.hull_number\n", "x.fresh\n")
    assert outcome(repo, "yard/use.py") == BLOCKS


def test_unknown_uses_are_listed_likeliest_first_and_block_when_strict(repo):
    files = {"yard/a.py": "def f(x): return x.title", "yard/b.py": "def f(vendor_boat): return vendor_boat.title"}
    (finding,) = renamed(repo, files, "title").check()["findings"]
    assert (finding["rule"], finding["level"]) == ("field-maybe-read", "warning")
    assert [place(one["at"]) for one in finding["readers"]] == ["yard/b.py:1", "yard/a.py:1"]
    assert "with 2 uses to look at" in repo.run("check").out
    assert not repo.check("--strict")["ok"]
    assert repo.check("--strict", "--warn-only")["ok"]


def test_a_closer_look_is_not_kept_once_the_code_behind_it_changes(repo):
    files = {"yard/pick.py": HEAD + "def pick(): return [Boat.objects.first()][0]"}
    files |= {"yard/use.py": "from yard.pick import pick\ndef f():\n    x = pick()\n    return x.title"}
    assert outcome(renamed(repo, files, "title"), "yard/use.py") == BLOCKS
    assert outcome(repo.edit("yard/pick.py", "[Boat.", "[Berth."), "yard/use.py") == PASSES


VIEW = HEAD + "def v(r): return render(r, 'page.html', {'all': Boat.objects.all(), 'spot': Berth.objects.first()})"
TEMPLATES = {
    "loop": (BLOCKS, "{% for x in all %}{{ x.title|upper }}{% endfor %}", ""),
    "relation": (BLOCKS, "{% if spot.boat.title %}y{% endif %}", ""),
    "with": (BLOCKS, "{% with x=all.first %}{% trans x.title %}{% endwith %}", ""),
    "set": (BLOCKS, "{% set x = all|first %}{{ x['title'] }}", ""),
    "macro": (BLOCKS, "{% macro show(x) %}{{ x.title }}{% endmacro %}{{ show(spot.boat) }}", ""),
    "include": (BLOCKS, "{% include 'part.html' with x=spot.boat only %}", "{{ x.title }}"),
    "inherited variables": (BLOCKS, "{% for x in all %}{% include 'part.html' %}{% endfor %}", "{{ x.title }}"),
    "imported macro": (
        BLOCKS, "{% from 'part.html' import show %}{{ show(all[0]) }}", "{% macro show(x) %}{{ x.title }}{% endmacro %}",
    ),
    "no variable": (LISTED, "{{ x.title }}{% load static %}", ""),
    "the other model": (PASSES, "{{ spot.title }}{% load static %}", ""),
    "a way back": (PASSES, "{% for x in spot.boat.berths.all %}{{ x.title }}{% endfor %}", ""),
    "included with the other": (PASSES, "{% include 'part.html' with x=spot %}", "{{ x.title }}"),
    "verbatim": (PASSES, "{% comment %}{{ all.0.title }}{% endcomment %}", ""),
}  # fmt: skip


@pytest.mark.parametrize("name", TEMPLATES)
def test_templates(repo, name):
    expected, page, part = TEMPLATES[name]
    renamed(repo, {"yard/views.py": VIEW, "yard/templates/page.html": page, "yard/templates/part.html": part}, "title")
    assert outcome(repo, f"yard/templates/{'part' if part else 'page'}.html") == expected


def test_a_template_is_a_reader_in_the_graph(repo):
    repo.commit(DJANGO | {"yard/views.py": VIEW, "yard/templates/page.html": "<p>\n{{ spot.boat.hull_number }}"})
    assert "yard/templates/page.html:2" in repo.run("impact", "yard_boat.hull_number").out


PRISMA = {
    "package.json": "{}",
    "schema.prisma": "model Boat {\n  id Int @id\n  title String\n}\nmodel Berth {\n  id Int @id\n  title String\n}\n",
}
CLIENT = 'import { Boat, Prisma, PrismaClient } from "@prisma/client";\nconst db = new PrismaClient();\n'
TYPED = {
    "an input type": (BLOCKS, "export const data: Prisma.BoatUpdateInput = { title: 'a' };"),
    "filled later": (BLOCKS, "function f() { const x: Prisma.BoatCreateInput = { id: 1 }; x.title = 'a'; }"),
    "a part": (BLOCKS, "function g(x: Partial<Boat>) {}\nfunction f() { g({ title: 'a' }); }"),
    "a result's type": (
        BLOCKS,
        "const all = () => db.boat.findMany();\ntype X = Awaited<ReturnType<typeof all>>[number];\nconst f = (x: X) => x.title;",
    ),
    "a hook's data": (BLOCKS, "function f() { const { data: x } = useSWR<Boat>('/a'); return x?.title; }"),
    "a map": (BLOCKS, "function f(all: Map<number, Boat>) { return all.get(1).title; }"),
    "an intersection": (BLOCKS, "function f(x: { size: number } & Boat) { return x.title; }"),
    "any": (LISTED, "function f(x: any) { return x.title; }"),
    "a request type": (PASSES, "interface Edit { title: string }\nfunction f(boat: Edit) { return boat.title; }"),
    "an inline type": (PASSES, "function f({ title }: { title: string }) { return title; }"),
    "the other's input": (PASSES, "export const data: Prisma.BerthUpdateInput = { title: 'a' };"),
}


@pytest.mark.parametrize("name", TYPED)
def test_declared_types(repo, name):
    expected, code = TYPED[name]
    repo.commit(PRISMA | {"use.ts": CLIENT + code})
    repo.write({"schema.prisma": PRISMA["schema.prisma"].replace("title", "fresh", 1)})
    assert outcome(repo, "use.ts") == expected


GO = {
    "go.mod": "module yard\n",
    "schema.sql": "create table boats (id int, title text);",
    "boat.go": 'package yard\nimport "database/sql"\ntype Boat struct {\n\tTitle string\n}\ntype Edit struct {\n\tTitle string\n}\n'
    'func count(db *sql.DB) { db.Query("select id from boats") }\n',
}
GO_USES = {
    "a map": (BLOCKS, "func f(all map[int]*Boat) string { return all[1].Title }"),
    "one of two results": (BLOCKS, "type S interface { Get() (int, Boat) }\nfunc f(s S) string { _, x := s.Get(); return x.Title }"),
    "a literal": (BLOCKS, 'var first = Boat{Title: "a"}'),
    "a builder": (BLOCKS, 'func f(b Builder) { b.Select("id", "title").From("boats") }'),
    "a request type": (PASSES, "func f(boat Edit) string { return boat.Title }"),
    "a message beside SQL": (PASSES, 'func f(b Builder) { b.Run("select id from boats"); panic("title must be set") }'),
    "another table's builder": (PASSES, 'func f(b Builder) { b.Select("id", "title").From("wrecks") }'),
}  # fmt: skip


@pytest.mark.parametrize("name", GO_USES)
def test_a_struct_that_is_no_model(repo, name):
    expected, code = GO_USES[name]
    repo.commit(GO | {"use.go": f"package yard\n{code}\n"}).edit("schema.sql", "title", "fresh")
    assert outcome(repo.edit("boat.go", "Boat struct {\n\tTitle", "Boat struct {\n\tFresh"), "use.go") == expected


MYBATIS = {
    "pom.xml": "<project/>",
    "schema.sql": "create table boat (id int, title text);",
    "yard/Boat.java": "package yard;\npublic class Boat {\n  String title;\n}",
    "yard/BoatMapper.java": "package yard;\nimport java.util.List;\nimport org.apache.ibatis.annotations.*;\n"
    '@Mapper public interface BoatMapper { int one(Boat x); int many(List<Boat> x); int named(@Param("title") String x); }',
}
STATEMENTS = {
    "a parameter": (BLOCKS, "one", "#{title}"),
    "a test": (BLOCKS, "one", '1 <if test="title != null">+ 1</if>'),
    "an item": (BLOCKS, "many", '<foreach collection="list" item="x">#{x.title}</foreach>'),
    "a parameter of its own": (PASSES, "named", "#{title}"),
}


@pytest.mark.parametrize("name", STATEMENTS)
def test_the_properties_of_a_mapper(repo, name):
    expected, method, value = STATEMENTS[name]
    xml = (
        f'<mapper namespace="yard.BoatMapper">\n<update id="{method}">update boat set id =\n{value}</update>\n</mapper>'
    )
    repo.commit(MYBATIS | {"yard/BoatMapper.xml": xml}).edit("schema.sql", "title", "fresh")
    assert outcome(repo.edit("yard/Boat.java", "title", "fresh"), "yard/BoatMapper.xml") == expected


SENDER = {
    "dock/pyproject.toml": "",
    "dock/send.py": "import json\nfrom kafka import KafkaProducer\n"
    "def f(x): KafkaProducer().send('boat.moored', json.dumps({'hull_number': x.hull_number}))",
    "fees/pyproject.toml": "",
}
TAKERS = {
    "under the topic's name": (BLOCKS, "fees/a.py", "@bus.on('boat.moored')\ndef f(e): return e['hull_number']"),
    "another language": (BLOCKS, "fees/a.rb", "topic 'boat.moored'\ndef f(e) = e['hull_number']"),
    "elsewhere in that service": (LISTED, "fees/b.py", "def f(e): return e['hull_number']"),
    "a fallback": (PASSES, "fees/a.py", "@bus.on('boat.moored')\ndef f(e): return e.get('hull') or e['hull_number']"),
    "another service": (PASSES, "maps/b.py", "def f(e): return e['hull_number']"),
}


@pytest.mark.parametrize("name", TAKERS)
def test_a_key_under_a_library_that_is_not_known(repo, name):
    expected, path, code = TAKERS[name]
    repo.commit(SENDER | {"fees/topics.yml": "take: boat.moored", "maps/pyproject.toml": "", path: code})
    assert outcome(repo.edit("dock/send.py", "'hull_number'", "'hull'"), path) == expected


def test_a_topic_that_a_setting_elsewhere_still_names(repo):
    repo.commit(SENDER | {"fees/topics.yml": "take: boat.moored"}).edit("dock/send.py", "moored", "docked")
    assert outcome(repo, "fees/topics.yml") == LISTED


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("tools/a.rb", "db.run('delete from yard_berth where id = 1')"),
        ("yard/use.py", "from yard.models import Berth\n"),
    ],
)
def test_a_table_that_goes(repo, path, text):
    models = repo.commit(DJANGO | {path: text}).root / "yard/models.py"
    repo.write({"yard/models.py": models.read_text().partition("class Berth")[0]})
    assert repo.verdict()[0].startswith("error asset-removed public.yard_berth")
    assert outcome(repo, path) == BLOCKS


def test_a_column_that_only_a_migration_shows(repo):
    files = {"db/migrations/1_a.sql": "alter table boats add id int", "a.rb": "db.run('select title from boats')"}
    repo.commit(files).write({"db/migrations/2_b.sql": "alter table boats drop column title"})
    assert outcome(repo, "a.rb") == BLOCKS


def test_steps_in_a_list_of_migrations_read_nothing(repo):
    step = 'Migrate: func(tx *sql.Tx) { tx.Exec("update boats set title = 1") }'
    code = f'package yard\nimport "database/sql"\nfunc open() {{ run([]*lib.Migration{{{{{step}}}}}) }}\n'
    assert repo.commit(GO | {"db.go": code}).edit("schema.sql", "title", "fresh").verdict() == []
