"""`impact`, `trace`, `why`, `rank` and `audit` on an application whose warehouse is written back into it."""

import csv
import io

import pytest
from downwind.demo.story import rename
from downwind.estate.expressions import Expressions
from downwind.model.place import Place
from downwind.report.terminal import Style

from operating import copy_of_the_shop
from support import Repo

ESTATE = {
    "CODEOWNERS": "/site/ @uni/web\n/dw/ @uni/data\n",
    "downwind.toml": '[[copies]]\nfrom = "site:public.*"\nto = "raw.*"\n',
    "site/manage.py": "import django\n",
    "site/school/__init__.py": "",
    "site/school/models.py": """
        from django.db import models


        class Learner(models.Model):
            email = models.EmailField(db_column="mail")
            country = models.CharField(max_length=2)
            nickname = models.CharField(max_length=40)
            average = models.FloatField(null=True)


        class Result(models.Model):
            learner = models.ForeignKey(Learner, on_delete=models.CASCADE)
            grade = models.FloatField()
    """,
    "site/school/track.py": """
        import posthog

        from school.models import Learner


        def welcome(pk):
            learner = Learner.objects.get(pk=pk)
            posthog.capture("welcomed", properties={"address": learner.email})
    """,
    "dw/dbt_project.yml": "name: dw\nprofile: dw",
    "dw/models/sources.yml": """
        sources: [{name: raw, tables: [{name: school_learner}, {name: school_result}]}]
        exposures:
          - {name: crm, label: Who to write to, url: "https://bot:s3cret@bi.example/d/7?token=abc", type: dashboard,
             owner: {name: "@uni/sales"}, depends_on: ["ref('contacts')"]}
          - {name: atlas, type: dashboard, depends_on: ["ref('countries')"]}
          - {name: marks, type: dashboard, depends_on: ["ref('averages')"]}
    """,
    "dw/models/learners.sql": "select id, mail, country from {{ source('raw', 'school_learner') }}",
    "dw/models/contacts.sql": "select id, mail, md5(mail) as digest from {{ ref('learners') }}",
    "dw/models/countries.sql": "select distinct country from {{ ref('learners') }}",
    "dw/models/averages.sql": """
        with scored as (
            select r.learner_id, r.grade as g
            from {{ source('raw', 'school_result') }} r
            join {{ ref('learners') }} l on l.id = r.learner_id
            where l.country <> 'XX'
        )
        select
            learner_id,
            avg(case
                when g > 1
                then g / 100
                else 0
            end) as average
        from scored
        group by learner_id
    """,
}
WRITE_BACK = {
    "site/school/pull.py": """
        import psycopg

        from school.models import Learner


        def pull(url):
            for key, average in psycopg.connect(url).execute("select learner_id, average from averages"):
                Learner.objects.filter(id=key).update(average=average)
    """
}


@pytest.fixture(scope="module")
def estate(tmp_path_factory):
    repo = Repo(tmp_path_factory.mktemp("questions") / "uni").commit(ESTATE | WRITE_BACK)
    repo.git("remote", "add", "origin", "git@github.com:example/uni.git")
    return repo


def ask(repo, *args):
    run = repo.run(*args, "--format", "json")
    assert run.code == 0, run.err
    return run.json


def hows(repo, *args):
    return {one["name"].rpartition(".")[2]: one["how"] for one in ask(repo, *args)["assets"]}


def test_values_rows_and_builds_are_told_apart(estate):
    found = hows(estate, "impact", "Learner.country")
    assert [found[name] for name in ("atlas", "marks", "crm")] == ["value", "rows", "build"]
    assert hows(estate, "impact", "Learner.country", "--values", "--kind", "dashboards") == {"atlas": "value"}
    assert hows(estate, "impact", "learners.country", "--depth", "1") == {"countries": "value", "averages": "rows"}
    assert hows(estate, "trace", "averages.average")["learners"] == "rows"
    assert "Did you mean `dashboard`" in estate.run("impact", "learners", "--kind", "dashbord").err


def test_only_values_cross_a_write_back(estate):
    found = ask(estate, "impact", "Result.grade")["assets"]
    assert {one["id"]: one["fields"] for one in found}["site:public.school_learner"] == ["average"]
    assert {"crm", "atlas", "learners"}.isdisjoint(one["name"] for one in found)
    # The rows of `averages` depend on the country, which does not thereby reach the address.
    assert "posthog:events" not in {one["id"] for one in ask(estate, "impact", "Learner.country")["assets"]}
    plan = ask(estate, "backfill", "Learner.country")
    assert plan["cycles"] == [] and "site:public.school_learner" not in {one["id"] for one in plan["assets"]}
    origins = ask(estate, "audit", "contacts.mail")["origins"]
    assert [(one["asset"], one["field"]) for one in origins] == [("site:public.school_learner", "mail")]


def test_a_cycle_does_not_flatten_rank(estate, repo):
    with_job, without = (ask(one, "rank")["assets"] for one in (estate, repo.commit(ESTATE)))
    assert with_job[0]["name"] == without[0]["name"] == "public.school_learner"
    scores = {one["name"]: one["score"] for one in with_job}
    assert scores["averages"] < scores["public.school_result"] < scores["learners"] < scores["public.school_learner"]
    assert [one["name"] for one in with_job[0]["field_scores"]][:1] in (["mail"], ["id"])
    assert "nickname" not in {one["name"] for one in with_job[0]["field_scores"] if one["score"] > 1}


def test_where_an_address_goes(estate):
    rows = csv.DictReader(io.StringIO(estate.run("impact", "Learner.email", "--values", "--format", "csv").out))
    rows = {row["Column"]: row for row in rows}
    assert [(rows[name]["Mask"], rows[name]["Dashboards"]) for name in ("contacts.mail", "contacts.digest")] == [
        ("", "Who to write to"),
        ("md5", "Who to write to"),
    ]
    assert rows["contacts.mail"]["Owners"] == "uni/data"
    assert rows["contacts.mail"]["Link"].startswith("https://github.com/example/uni/blob/")
    text = estate.run("impact", "Learner.email", "--values").out
    assert text.index("Who to write to") < text.index("posthog") < text.index("contacts.digest")
    assert "https://bi.example/d/7\n" in text and "s3cret" not in text


@pytest.mark.parametrize(
    ("name", "meant"),
    [
        ("Learner.email", "site:public.school_learner.mail"),
        ("school.Learner.email", "site:public.school_learner.mail"),
        ("Result", "site:public.school_result"),
        ("school/models.py:6", "site:public.school_learner.country"),
        ("./dw/models/averages.sql:9", "dw:averages.average"),
        ("dw\\models\\averages.sql:5", "dw:learners.country"),
        ("contacts.sql", "dw:contacts"),
        ("who to write to", "dw:crm"),
    ],
)
def test_names_as_people_give_them(estate, name, meant):
    start = ask(estate, "trace", name)["start"]
    assert ".".join(filter(None, start.values())) == meant


def test_a_name_that_means_nothing_or_several_says_so(estate):
    assert "No field is defined, written or read at" in estate.run("impact", "school/models.py:2").err
    assert "could be" in estate.run("impact", "dw/models/contacts.sql:1").err
    assert "Learner.email" in estate.run("impact", "Learner.emial").err


def test_why_shows_the_whole_formula(estate):
    found = ask(estate, "why", "Result.grade", "marks")
    assert (found["how"], [one["target"]["field"] for one in found["path"]]) == ("value", ["grade", "average", None])
    assert [one["at"]["line"] for one in found["path"][1]["lines"]] == [2, 9, 10, 11, 12, 13]
    assert "its value does not flow there" in estate.run("why", "Learner.country", "marks").out
    assert "the other way round" in estate.run("why", "crm", "Learner.email").out
    assert ask(estate, "why", "Learner.nickname", "marks")["path"] == []


@pytest.mark.parametrize(
    ("path", "text", "line", "lines"),
    [
        ("a.sql", "select a,\n coalesce(b, -- or,\n 'x, from'\n ) as c\n, d from t", 2, [2, 3, 4]),
        ("a.sql", "select extract(day\nfrom a), left(b,\n1) from t\nwhere x\nand (y or\nz)", 5, [5, 6]),
        ("a.sql", "with c as (\nselect a\nfrom t)\nselect {{ f(a,\nb) }} as d\nfrom c", 4, [4, 5]),
        ("a.py", "send(\n  total=a.x,  # (\n)\nnext()", 1, [1, 2, 3]),
        ("a.go", "if a.X > 0 {\n  b()\n}", 1, [1]),
    ],
)
def test_the_lines_of_an_expression(path, text, line, lines):
    assert [at.line for at in Expressions(lambda _: text.split("\n")).around(Place("r", path, line))] == lines


def test_a_comment_names_dashboards_first_and_agrees_with_impact(repo):
    repo.commit(ESTATE).git("remote", "add", "origin", "https://github.com/example/uni")
    reached = ask(repo, "impact", "Learner.country")["assets"]
    repo.edit("site/school/models.py", "country =", "land =")
    (finding,) = repo.check()["findings"]
    assert {one["id"]: one["how"] for one in finding["downstream"]} == {
        one["id"]: one["how"] for one in reached if one["name"] != "learners"
    }
    comment = repo.run("check", "--format", "markdown").out
    assert "[`Who to write to`](https://bi.example/d/7) (@uni/sales)" in "".join(comment.split("\n")[:10])
    assert f"(https://github.com/example/uni/blob/{repo.git('rev-parse', 'HEAD')}/dw/models/learners.sql#L1)" in comment
    # Once it has shipped, the old name still leads to all that must be built again.
    plan = ask(repo.commit(), "backfill", "Learner.country")
    assert {one["id"] for one in plan["assets"]} == {one["id"] for one in reached}
    assert repo.run("backfill", "Learner.contry").code == 2


def test_a_silent_break_spares_what_it_does_not_feed(tmp_path):
    shop = copy_of_the_shop(tmp_path / "shop").commit()
    reached = {one["name"] for one in ask(shop, "impact", "checkout.completed.user_id")["assets"]}
    rename(shop.root)
    (finding,) = shop.check()["findings"]
    assert {one["name"] for one in (*finding["readers"], *finding["downstream"])} == reached
    assert "attribution" in reached and "board_deck" not in reached


def test_long_answers_fit_two_screens_and_say_how_to_get_more(repo):
    views = [f"create view v{n} as select v.a, v.k from v{n - 1} v join t{n} t on t.k = v.k;" for n in range(1, 121)]
    repo.commit({"v.sql": "\n".join(["create table v0 (a int, k int);", *views])})
    for command in ("impact v0.a", "impact v0.a --values", "trace v120.a", "audit v60.a", "backfill v0.a"):
        short, whole = (repo.run(*command.split(), *more).out for more in ([], ["--all"]))
        assert short.count("\n") <= 150 and "--all" in short and "--all" not in whole, command
        assert whole.count("\n") > 120


def test_a_link_cannot_break_out_of_its_escape():
    shown = Style(links=lambda _: "https://x.example/\x1b\\a b)", clickable=True)
    assert (
        shown(shown.place(Place("r", "a.sql", 1)))
        == "\x1b]8;;https://x.example/%1B%5Ca%20b%29\x1b\\a.sql:1\x1b]8;;\x1b\\"
    )
