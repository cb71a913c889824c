"""Each way in which an ORM names a column: with the column gone the line is named, and with it there nothing is said."""

import pytest

MODELS = """
from django.db import models
from django.db.models import F, Q
class Rows(models.QuerySet):
    def seasons(self):
        return self.dates("arrived", "year")
class Visit(models.Model):
    arrived = models.DateField()
    old = models.IntegerField()
    objects = Rows.as_manager()
"""
DJANGO_HEAD = """
import django_filters
from django.contrib import admin
from django.db.models import *
from django.forms import modelform_factory
from django.shortcuts import aget_list_or_404
from rest_framework import serializers, viewsets
from club.models import Visit
""".lstrip()
ALCHEMY = """
from sqlalchemy import *
from sqlalchemy.orm import Mapped, mapped_column, registry
reg = registry()
@reg.mapped_as_dataclass
class Visit:
    __tablename__ = "visits"
    id: Mapped[int] = mapped_column(primary_key=True)
    old: Mapped[int]
"""
ALCHEMY_HEAD = """
from marshmallow import fields
from marshmallow_sqlalchemy import SQLAlchemyAutoSchema, auto_field
from sqlalchemy import ForeignKey, func, select
from sqlalchemy.orm import Mapped, mapped_column, relationship
from club.models import Visit, reg
class Out(SQLAlchemyAutoSchema):
    class Meta:
        model = Visit
""".lstrip()
PRISMA = """
/* model Visit {
   id Int @id } */
model Club {
  id     Int @id
  visits Visit[]
}
model Visit {
  id     Int @id /* the key */
  clubId Int
  club   Club @relation(fields: [clubId], references: [id])
  old    Int
}
"""
PRISMA_HEAD = 'import { PrismaClient } from "@prisma/client"\nconst db = new PrismaClient()\n'
DRIZZLE = """
import { defineRelations, relations } from "drizzle-orm"
import { snakeCase, integer, index } from "drizzle-orm/pg-core"
export const clubs = snakeCase.table("clubs", { id: integer() })
export const visits = snakeCase.table.withRLS("visits", {
  clubId: integer(),
  old: integer(),
})
export const first = relations(clubs, ({ many }) => ({ visits: many(visits) }))
export const second = defineRelations({ clubs, visits }, (r) => ({ clubs: { calls: r.many.visits() } }))
"""
DRIZZLE_HEAD = 'import { drizzle } from "drizzle-orm/node-postgres"\nconst db = drizzle("")\n'
GORM = """package club
import "gorm.io/gorm"
type Club struct {
    gorm.Model
    Visits []Visit
}
type Visit struct {
    gorm.Model
    Old int
}
"""
GORM_HEAD = 'package club\nimport (\n"context"\n"gorm.io/gorm"\n"gorm.io/gorm/clause"\n)\n'
JPA_HEAD = "package a;\nimport jakarta.persistence.*;\n"
REPOSITORY = "interface R extends JpaRepository<Visit, Long> { %s }"
STACKS = {
    "django": ("club/models.py", MODELS, "club/use.py", DJANGO_HEAD + "USE"),
    "alchemy": ("club/models.py", ALCHEMY, "club/use.py", ALCHEMY_HEAD + "USE"),
    "prisma": ("schema.prisma", PRISMA, "use.ts", PRISMA_HEAD + "export async function f() { USE }"),
    "drizzle": ("schema.ts", DRIZZLE, "use.ts", DRIZZLE_HEAD + "export async function f() { USE }"),
    "jpa": (
        "a/Visit.java",
        JPA_HEAD + "@Entity class Visit {\n@Id Long id;\nOld old;\n}",
        "a/use.java",
        JPA_HEAD + "USE",
    ),
    "gorm": ("m.go", GORM, "use.go", GORM_HEAD + "func F(ctx context.Context, db *gorm.DB) { USE }"),
}
USES = {
    "django": [
        "async def f(): await aget_list_or_404(Visit, old=1)",
        "async def f(): await Visit.objects.abulk_update([], ['old'])",
        "def f(): Visit.objects.bulk_create([], update_conflicts=True, unique_fields=['old'])",
        "def f(): Visit.objects.in_bulk([], field_name='old')",
        "def f(): Visit.objects.annotate(n=Window(Count('id'), partition_by='old'))",
        "def f(): Visit.objects.annotate(n=Case(When(id=1, then='old')))",
        "def f(): Visit._meta.get_field('old')",
        "def f(): Visit.objects.filter(Q(('old', 1)))",
        "@admin.register(Visit)\nclass A(admin.ModelAdmin):\n @admin.display(ordering='old')\n def x(self): pass",
        "class S(serializers.ModelSerializer):\n x = serializers.CharField(source='old')\n class Meta: model = Visit",
        "class S(serializers.Serializer): x = serializers.SlugRelatedField(slug_field='old', queryset=Visit.objects)",
        "Form = modelform_factory(Visit, fields=['old'])",
        "class A(django_filters.FilterSet): n = django_filters.NumberFilter('old')\nclass B(A):\n class Meta: model = Visit",
        "class V(viewsets.ModelViewSet):\n def get_queryset(self): return Visit.objects.all()\n search_fields = ['=old']",
        "class S(serializers.ModelSerializer):\n class Meta: model = Visit\n"
        "class V(viewsets.ModelViewSet):\n serializer_class = S\n ordering = ['-old']",
    ],
    "alchemy": [
        "def f(): select(Visit.old)",
        "def f(): select(Visit.id).filter_by(old=1)",
        "def f(): select(func.count(Visit.id).label('n')).filter_by(old=1)",
        "def f(): select(select(Visit).subquery().c.old)",
        "from sqlalchemy.dialects.mysql import insert\ndef f(): insert(Visit).on_duplicate_key_update(old=1)",
        "def f(db, one: Visit): db.refresh(one, ['old'])",
        "LISTS = {'short': ['id'], 'long': ['id', 'old']}\ndef f(kind): return Out(only=LISTS[kind])",
        "class Outer(SQLAlchemyAutoSchema): visit = fields.Nested(Out, exclude=('old',))",
        "class More(Out): old = auto_field()",
        "@reg.mapped\nclass Note:\n __tablename__ = 'notes'\n a = mapped_column(ForeignKey('visits.old'))",
        "@reg.mapped\nclass Note:\n __tablename__ = 'notes'\n id: Mapped[int]\n v = relationship(order_by='Visit.old')",
    ],
    "prisma": [
        "new PrismaClient({ omit: { visit: { old: true } } })",
        "db.$extends({ result: { visit: { twice: { needs: { old: true } } } } })",
        "db.club.findUnique({ where: { id: 1 } }).visits({ distinct: ['old'] })",
        "db.visit.findMany({ omit: { old: true } })",
        "db.visit.findUnique({ where: { clubId_old: { clubId: 1, old: 2 } } })",
        "db.club.findMany({ select: { _count: { select: { visits: { where: { old: 1 } } } } } })",
        "db.club.update({ data: { visits: { updateMany: { where: { id: 1 }, data: { old: 1 } } } } })",
        "db.club.update({ data: { visits: { upsert: [{ where: { id: 1 }, create: {}, update: { old: 1 } }] } } })",
        "db.club.update({ data: { visits: { deleteMany: { old: 1 } } } })",
    ],
    "drizzle": [
        "db.query.visits.findMany({ where: (v, { gt }) => gt(v.old, 1) })",
        "db.query.visits.findMany({ where: { OR: [{ old: { gt: 1 } }] } })",
        "db.query.visits.findFirst({ orderBy: { old: 'asc' } })",
        "db.query.clubs.findMany({ with: { visits: { columns: { old: true } } } })",
        "db.query.clubs.findMany({ where: { calls: { old: 1 } } })",
        "(await db.query.clubs.findFirst({ with: { calls: true } })).calls[0].old",
    ],
    "jpa": [
        REPOSITORY % '@Query("from Visit where old > 1") Visit a();',
        REPOSITORY % '@Query("select v from #{#entityName} v where v.old > 1") Visit a();',
        REPOSITORY % '@Find Visit a(@By("old") int x);',
        "class C { void f(Root<Visit> r) { r.get(Visit_.OLD); } }",
        'class C { void f() { Visit.find("old", 1); } }',
    ],
    "gorm": [
        'gorm.G[Visit](db).Where("old > ?", 1).Find(ctx)',
        'gorm.G[Visit](db).Where("id = 1").Update(ctx, "old", 2)',
        "one, _ := gorm.G[Visit](db).First(ctx); println(one.Old)",
        'db.Preload("Visits", "old = 1").Find(&Club{})',
        'db.Scopes(a, b).Find(&Visit{}) }\nfunc a(db *gorm.DB) *gorm.DB { return db.Where("id = 1") }\n'
        'func b(db *gorm.DB) *gorm.DB { return db.Where("old = 1")',
        'gorm.G[Club](db).Preload("Visits", func(p gorm.PreloadBuilder) error { p.Where("old = 1") }).Find(ctx)',
        'db.Where(clause.Eq{Column: "old", Value: 1}).Find(&Visit{})',
        'db.Model(&Visit{}).Update("id", gorm.Expr("old + 1"))',
        'db.Omit("Old").Create(&Visit{})',
        'db.Clauses(clause.OnConflict{DoUpdates: clause.AssignmentColumns([]string{"old"})}).Create(&Visit{})',
    ],
}


def without(word, text):
    return "".join(line for line in text.splitlines(keepends=True) if not line.strip().lower().startswith(word))


def blamed(repo):
    errors = [one for one in repo.check()["findings"] if one["level"] == "error"]
    return {reader["at"]["path"] for one in errors for reader in one["readers"]}


@pytest.mark.parametrize("stack", USES)
def test_each_use_of_a_column_is_named(stack, repo):
    path, models, use, frame = STACKS[stack]
    files = {
        use.replace("use", f"use{n}"): frame.replace("USE", one).replace("F(ctx", f"F{n}(ctx")
        for n, one in enumerate(USES[stack])
    }
    repo.commit({path: models, "go.mod": "module club"}).write(files)
    assert repo.verdict() == []
    assert blamed(repo.commit().write({path: without("old", models)})) == set(files)


@pytest.mark.parametrize(
    "part",
    [
        "twice = models.GeneratedField(expression=F('old') * 2, output_field=models.IntegerField(), db_persist=True)",
        "pk = models.CompositePrimaryKey('arrived', 'old')",
        "class Meta: constraints = [models.CheckConstraint(condition=Q(old__gt=0), name='a')]",
        "class Meta: indexes = [models.Index(F('old').desc(), name='a')]",
    ],
)
def test_a_django_model_names_its_own_columns(part, repo):
    repo.commit({"club/models.py": f"{MODELS}    {part}"})
    assert blamed(repo.edit("club/models.py", "old =", "new =")) == {"club/models.py"}


def test_what_a_django_query_gives_may_be_no_row(repo):
    uses = "".join(
        f"def f{n}(): return [one.year for one in Visit.objects.{call}]\n"
        for n, call in enumerate(["seasons()", "dates('arrived', 'day')", "datetimes('arrived', 'day').iterator()"])
    )
    assert repo.commit({"club/models.py": MODELS}).write({"club/use.py": DJANGO_HEAD + uses}).verdict() == []


def test_a_django_model_from_a_package_gets_no_invented_key(repo):
    models = """
        from django.db import models
        from toolkit import Keyed, Snowflake, TreeLink
        class A(Keyed):
            title = models.TextField()
        class B(models.Model):
            code = Snowflake(primary_key=True)
            owner = TreeLink(A, on_delete=models.CASCADE)
    """
    fields = repo.write({"club/models.py": models}).fields()
    assert (fields["public.club_a"], fields["public.club_b"]) == (["title"], ["code", "owner_id"])
    use = "from club.models import A\nA.objects.get(pk=1)"
    repo.write(django_step(1, "m.CreateModel('A', [('id', models.AutoField())])") | {"club/use.py": use})
    assert "club_a.id > club/use" in repo.edges("indirect")


def test_a_row_is_validated_by_any_one_of_a_field_s_names(repo):
    schema = """
        from pydantic import AliasChoices, BaseModel, Field
        from club.models import Visit
        class Out(BaseModel):
            n: int = Field(validation_alias=AliasChoices("older", "old"))
            extra: int = 0
        def f(one: Visit):
            return Out.model_validate(one)
    """
    assert repo.commit({"club/models.py": MODELS}).write({"club/use.py": schema}).verdict() == []
    assert blamed(repo.commit().edit("club/models.py", "old =", "new =")) == {"club/use.py"}


def django_step(number, operations, head=""):
    after = [("club", f"000{number - 1}")] if number > 1 else []
    start = f"from django.db import migrations as m, models\n{head}\nclass Migration(m.Migration):\n"
    return {f"club/migrations/000{number}.py": f"{start} dependencies = {after}\n operations = [{operations}]"}


DJANGO_TABLE = django_step(1, "m.CreateModel('Visit', [('old', models.IntegerField(db_column='old'))])")
DROP = "alter table club_visit drop column old"
READER = {"r.sql": "select old from club_visit"}


def alembic_step(body, name="b", after="a"):
    head = "import sqlalchemy as sa\nfrom alembic import op\nfrom company import tools\n"
    return {f"versions/{name}.py": f"{head}revision = {name!r}\ndown_revision = {after!r}\n{body}"}


ALEMBIC_TABLE = alembic_step("def upgrade(): op.create_table('club_visit', sa.Column('old'))", "a", None)


@pytest.mark.parametrize(
    "step",
    [
        django_step(2, "m.RunPython(go)", f"def go(apps, editor): editor.execute('{DROP}')"),
        django_step(2, f"m.RunSQL([('{DROP}', None)], m.RunSQL.noop)"),
        django_step(2, "Go()", f"class Go(m.Operation):\n def database_forwards(s, a, e, b, c): e.execute('{DROP}')"),
        alembic_step(f"def upgrade(): op.execute(sa.DDL('{DROP}').execute_if(dialect='postgresql'))"),
        alembic_step(f"def upgrade(name): globals()['upgrade_' + name]()\ndef upgrade_main(): op.execute('{DROP}')"),
    ],
)
def test_a_migration_in_code_drops_a_column(step, repo):
    repo.commit((ALEMBIC_TABLE if "versions/b.py" in step else DJANGO_TABLE) | READER).write(step)
    assert (blamed(repo), repo.check()["blind_spots"]) == ({"r.sql"}, [])


@pytest.mark.parametrize(
    "steps",
    [
        "m.RenameField('visit', 'old', 'new'), m.AlterField('visit', 'new', models.IntegerField(db_column='old'))",
        "m.RenameModel('Visit', 'Call'), m.AlterModelTable('call', 'club_visit')",
    ],
)
def test_django_steps_that_leave_a_name_as_it_was(steps, repo):
    repo.commit(django_step(1, "m.CreateModel('Visit', [('old', models.IntegerField())])") | READER)
    assert repo.write(django_step(2, steps)).verdict() == []


def test_a_django_field_with_a_stated_column_keeps_it_through_a_rename(repo):
    assert (
        repo.commit(DJANGO_TABLE | READER).write(django_step(2, "m.RenameField('visit', 'old', 'new')")).verdict() == []
    )


@pytest.mark.parametrize(
    "use",
    [
        "db.club.create({ data: { visits: { create: {} } } })",
        "db.club.findMany({ where: { visits: { none: {} } } })",
        "(await db.club.findFirst({ include: { visits: true } })).visits",
    ],
)
def test_a_relation_that_goes(use, repo):
    repo.commit({"schema.prisma": PRISMA, "use.ts": STACKS["prisma"][3].replace("USE", use)})
    assert blamed(repo.write({"schema.prisma": "model Club {\n id Int @id\n}"})) == {"use.ts"}


@pytest.mark.parametrize(
    ("use", "breaks"),
    [
        ("(await db.club.findFirst({ where: { id: 1 } })).visits", True),
        ("db.club.findMany({ where: { visits: { has: 'a' } } })", True),
        ("db.club.update({ data: { visits: ['a'] } })", True),
        ("(await db.club.findFirst({ include: { visits: true } })).visits", False),
    ],
)
def test_a_column_that_becomes_a_relation(use, breaks, repo):
    before = "model Club {\n id Int @id\n visits String[]\n}"
    repo.commit({"schema.prisma": before, "use.ts": STACKS["prisma"][3].replace("USE", use)})
    assert bool(blamed(repo.write({"schema.prisma": PRISMA}))) == breaks


@pytest.mark.parametrize(
    ("line", "breaks"), [("old Int? @ignore", False), ("old Int?\n@@ignore", False), ("old Int?", True)]
)
def test_prisma_never_selects_what_it_ignores(line, breaks, repo):
    table = {"migrations/1_a/migration.sql": 'create table "Club" (id int not null, old int)'}
    repo.commit({"schema.prisma": f"model Club {{\nid Int @id\n{line}\n}}", "use.ts": PRISMA_HEAD} | table)
    assert repo.write({"migrations/2_b/migration.sql": 'alter table "Club" drop old'}).check()["ok"] != breaks


@pytest.mark.parametrize(
    "call", ['DropColumn(&Visit{}, "Old")', 'DropColumn("visits", "old")', 'RenameColumn(&Visit{}, "old", "new")']
)
def test_gorm_s_migrator(call, repo):
    repo.commit({"go.mod": "module club", "m.go": GORM, "r.sql": "select old from visits"})
    assert "r.sql" in blamed(repo.write({"db.go": STACKS["gorm"][3].replace("USE", f"db.Migrator().{call}")}))


def test_gorm_s_naming_strategy(repo):
    config = (
        'gorm.Open(nil, &gorm.Config{NamingStrategy: schema.NamingStrategy{TablePrefix: "t_", SingularTable: true}})'
    )
    fields = repo.write(
        {"go.mod": "module club", "m.go": GORM, "db.go": STACKS["gorm"][3].replace("USE", config)}
    ).fields()
    assert {"public.t_club", "public.t_visit"} <= fields.keys()


def entity(marks="", body="@Id Long id;", more=""):
    head = "package a;\nimport jakarta.persistence.*;\nimport org.hibernate.annotations.*;\nimport lib.Key;\n"
    return {"src/a/Visit.java": f"{head}@Entity {marks}\nclass Visit {{ {body} }}\n{more}"}


PLACE = "@Embeddable class Place { String city; }"
OTHER = "@Entity class Note { @Id Long id; }"


@pytest.mark.parametrize(
    ("files", "table", "columns"),
    [
        (entity("@SoftDelete(strategy = SoftDeleteType.ACTIVE)"), "visit", "active id"),
        (entity('@SoftDelete(columnName = "gone")'), "visit", "gone id"),
        (entity(body='@Id Long id; @EmbeddedColumnNaming("home_%s") Place a; @EmbeddedColumnNaming Place b;', more=PLACE),
         "visit", "b_city home_city id"),
        (entity(body="@Id Long id; @JdbcTypeCode(SqlTypes.JSON) Place a;", more=PLACE), "visit", "a id"),
        (entity(body='Long id; int h; int cache; @Id Long getId() { return id; } '
                '@Column(name = "heat") int getWarmth() { return h; } @Transient int getTwice() { return 2 * h; }'),
         "visit", "heat id"),
        (entity(body="@Id Long id; @MapsId @OneToOne Note note;", more=OTHER), "visit", "note_id"),
        (entity('@SecondaryTable(name = "more")', '@Id Long id; @Column(table = "more") int a;'), "more", "a id"),
        (entity(body='@Id Long id; @ElementCollection @OrderColumn(name = "n") java.util.List<String> tags;'),
         "visit_tags", "n tags visit_id"),
        (entity(body="@EmbeddedId Key id; int a;"), "visit", "a"),
    ],
)  # fmt: skip
def test_jpa_columns(files, table, columns, repo):
    assert " ".join(sorted(repo.write(files).fields()[f"public.{table}"])) == columns


@pytest.mark.parametrize(
    "files",
    [
        entity('@SQLRestriction("old = 0")'),
        entity('@Filters({@Filter(name = "a", condition = "old > :n")})'),
        entity('@SQLDelete(sql = "update visit set old = 1 where id = ?")'),
        entity(body='@Id Long id; @Formula("old * 2") int twice;'),
    ],
)
def test_sql_in_a_hibernate_annotation(files, repo):
    repo.commit(files | {"db/V1__a.sql": "create table visit (id bigint, old int)"})
    assert repo.scan()["blind_spots"] == []
    assert blamed(repo.write({"db/V2__b.sql": "alter table visit drop old"})) == {"src/a/Visit.java"}


@pytest.mark.parametrize(
    "files",
    [
        entity("@Sharded"),
        entity(body="@Id Long id; @Any Object thing;"),
        entity(body="@EmbeddedId Key id;"),
        {"a.ts": 'import { Entity, Tree } from "typeorm"\n@Entity() @Tree("nested-set") export class Visit {}'},
        {"schema.prisma": "model visit {\n id Int @id @split(2)\n}", "use.ts": PRISMA_HEAD},
    ],
)
def test_an_annotation_that_is_not_known_is_a_blind_spot_that_names_its_table(files, repo):
    [spot] = repo.write(files).scan()["blind_spots"]
    assert ("`visit`" in spot["reason"], spot["hides"]) == (True, ["visit"])


TYPEORM_STEP = """
import { QueryRunner } from "typeorm"
import { retire } from "company"
export class B1700000000000 { async up(runner: QueryRunner) { USE } }
"""


@pytest.mark.parametrize(
    "step",
    [
        alembic_step("def upgrade(): tools.retire('club_visit', 'old')"),
        alembic_step("def upgrade(): op.retire_column('club_visit', 'old')"),
        alembic_step("from .missing import retire\ndef upgrade(): retire('club_visit', 'old')"),
        alembic_step("def upgrade(): done = tools.Steps().retire(op, 'club_visit')"),
        alembic_step("def upgrade(): sa.Table('club_visit', sa.MetaData()).drop(op.get_bind())"),
        django_step(2, "tools.Retire('visit', 'old')", "from company import tools"),
        {"b.ts": TYPEORM_STEP.replace("USE", 'await retire(runner, "club_visit")')},
        {"b.ts": TYPEORM_STEP.replace("USE", 'await runner.dropView("club_visit")')},
    ],
)
def test_an_unresolved_call_in_a_migration_is_a_blind_spot_that_names_its_table(step, repo):
    report = repo.commit(READER).write(step).check("--strict")
    [spot] = report["blind_spots"]
    assert (report["ok"], "`club_visit`" in spot["reason"], spot["hides"]) == (False, True, ["club_visit"])


def test_a_migration_that_only_moves_rows_has_no_blind_spot(repo):
    body = """
import logging, time
def upgrade():
    session = sa.orm.Session(bind=op.get_bind())
    for row in session.query(tools.Thing):
        row.name.strip()
        session.add(tools.make(row))
        logging.getLogger().info("moved")
        time.sleep(len(sorted(row)))
    op.create_index(op.f("ix"), "club_visit", ["old"])
    sa.Enum(name="kind").drop(op.get_bind())
"""
    assert repo.write(ALEMBIC_TABLE | alembic_step(body)).scan()["blind_spots"] == []


@pytest.mark.parametrize("engine", ["mysql", "sqlite"])
def test_a_model_meets_its_table_where_the_engine_ignores_case(engine, repo):
    files = {
        "schema.prisma": "model Club {\n id Int @id\n openedAt Int\n}",
        "use.ts": STACKS["prisma"][3].replace("USE", "db.club.findMany({ where: { openedAt: 1 } })"),
        "migrations/migration_lock.toml": f'provider = "{engine}"',
        "migrations/1_a/migration.sql": "create table `Club` (id int not null, `openedAt` int not null)",
    }
    assert len([one for one in repo.commit(files).scan()["assets"] if one["kind"] == "table"]) == 1
    assert "use.ts" in blamed(repo.write({"migrations/2_b/migration.sql": "alter table `Club` drop `openedAt`"}))
    assert blamed(repo.edit("schema.prisma", " openedAt Int", "")) == {"use.ts"}
    assert repo.edit("use.ts", "openedAt", "id").verdict() == []


def test_an_old_step_beside_gorm_s_migrator_is_no_reader(repo):
    steps = 'db.Exec("update visits set old = 1"); db.Migrator().RenameColumn(&Visit{}, "old", "new")'
    repo.commit({"go.mod": "module club", "m.go": GORM}).edit("m.go", "Old", "New")
    assert repo.write({"db.go": STACKS["gorm"][3].replace("USE", steps)}).verdict() == []


def test_an_annotation_that_is_not_known_is_shown_when_its_table_loses_a_column(repo):
    repo.commit(entity("@Sharded") | {"db/V1__a.sql": "create table visit (id bigint, old int)"})
    assert "`@Sharded` is not read" in repo.write({"db/V2__b.sql": "alter table visit drop old"}).run("check").out


def test_a_prisma_field_that_goes_with_the_column_that_it_maps(repo):
    use = STACKS["prisma"][3].replace("USE", "db.visit.findMany({ where: { old: 1 } })")
    models = PRISMA.replace("old    Int", 'old Int @map("age_in_days")')
    repo.commit({"schema.prisma": models, "use.ts": use})
    assert blamed(repo.write({"schema.prisma": without("old", models)})) == {"use.ts"}


@pytest.mark.parametrize(
    ("use", "breaks"), [("v := Visit{Old: 1}; println(v.Old)", False), ("db.Find(&Visit{})", True)]
)
def test_a_struct_may_outlive_its_table_if_no_query_uses_it(use, breaks, repo):
    table = "create table visits (id int, created_at date, updated_at date, deleted_at date, old int)"
    repo.commit({"go.mod": "module club", "m.go": GORM, "db/1_a.sql": table})
    repo.commit({"use.go": STACKS["gorm"][3].replace("USE", use)})
    assert repo.write({"db/2_b.sql": "drop table visits"}).check()["ok"] != breaks


def test_a_migration_drops_a_table_whose_model_stays(repo):
    repo.commit(DJANGO_TABLE | READER | {"club/models.py": MODELS})
    assert blamed(repo.write(django_step(2, "m.DeleteModel('Visit')"))) == {"r.sql", "club/models.py"}
