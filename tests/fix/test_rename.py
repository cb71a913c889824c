import pytest

from fixing import DJANGO, TABLES, git_apply, made, text
from support import Repo

NAME = "orders.user_id"
READER = {"q.sql": "select user_id from orders"}
CONTRACT = "apiVersion: v3.2.0\nkind: DataContract\nid: o\nversion: 1.0.0\nstatus: active\ncustomProperties:\n  - {property: reserved, value: [buyer]}\nschema:\n  - name: %s\n    properties:\n      - name: user_id\n"
CREATE = TABLES["db/V1__tables.sql"]
RAILS_SCHEMA = (
    'ActiveRecord::Schema[7.1].define(version: 1) do\n  create_table("orders") { |t| t.integer "user_id" }\nend'
)
LARAVEL = """<?php
use Illuminate\\Database\\Migrations\\Migration;
use Illuminate\\Support\\Facades\\Schema;
return new class extends Migration { function up() { Schema::create('orders', fn ($t) => $t->integer('user_id')); } };
"""


@pytest.fixture(autouse=True)
def today(monkeypatch):
    monkeypatch.setenv("DOWNWIND_NOW", "2030-03-01T10:00:00Z")


def test_one_patch_where_all_deploy_together(repo):
    git_apply(repo.commit(TABLES | READER).root, repo.run("rename", NAME, "account_id").out)
    assert text(repo, "q.sql") == "select account_id as user_id from orders" and repo.verdict() == []
    assert (
        text(repo, "db/V2__rename_orders_user_id_to_account_id.sql")
        == "alter table orders rename column user_id to account_id;\n"
    )
    again = repo.run("rename", NAME, "account_id")
    assert (again.code, again.out) == (0, "")


@pytest.mark.parametrize(
    ("first", "written", "start"),
    [
        ({"m/20240101120000_init/migration.sql": CREATE}, ["m/20300301100000_NAME/migration.sql"], "alter"),
        (
            {"m/009_init.up.sql": CREATE, "m/009_init.down.sql": ""},
            ["m/010_NAME.down.sql", "m/010_NAME.up.sql"],
            "alter",
        ),
        ({"m/00001_init.sql": f"-- +goose Up\n{CREATE}"}, ["m/00002_NAME.sql"], "-- +goose Up\n"),
        ({"m/V1.9__init.sql": CREATE}, ["m/V1.10__NAME.sql"], "alter"),
        (
            {
                "db/schema.rb": RAILS_SCHEMA,
                "db/migrate/20240101120000_a.rb": "class A < ActiveRecord::Migration[7.1]\nend",
            },
            ["db/migrate/20300301100000_NAME.rb"],
            "class RenameOrdersUserIdToAccountId < ActiveRecord::Migration[7.1]\n  def change\n    rename_column :orders,",
        ),
        (
            {"database/migrations/2031_01_01_120000_a.php": LARAVEL},
            ["database/migrations/2031_01_01_120001_NAME.php"],
            "<?php",
        ),
    ],
    ids=["prisma", "pairs", "goose", "flyway", "rails", "laravel"],
)
def test_the_migration_is_the_next_of_its_tool(repo, first, written, start):
    assert made(repo.commit(first | READER), "rename", NAME, "account_id") == {}
    paths = [one.replace("NAME", "rename_orders_user_id_to_account_id") for one in written]
    assert repo.git("ls-files", "--others", "--exclude-standard").split() == paths
    assert text(repo, paths[-1]).startswith(start) and repo.verdict() == []


def test_a_resource_keeps_the_key_that_its_clients_read(repo):
    resource = "<?php class OrderResource extends Illuminate\\Http\\Resources\\Json\\JsonResource {\nfunction toArray($r) { return ['user_id' => $this->%s]; } }"
    model = "<?php class Order extends Illuminate\\Database\\Eloquent\\Model {}"
    repo.commit(
        {
            "database/migrations/2020_01_01_120000_a.php": LARAVEL,
            "app/Order.php": model,
            "app/OrderResource.php": resource % "user_id",
        }
    )
    assert made(repo, "rename", NAME, "account_id") == {}
    assert text(repo, "app/OrderResource.php") == resource % "account_id"


def test_a_schema_with_no_migrations_is_edited_in_place(repo):
    schema = "create table orders (user_id int unique);\ncreate table gifts (user_id int references orders (user_id));\ncreate index on orders (user_id);"
    left = made(repo.commit({"schema.sql": schema} | READER), "rename", NAME, "account_id")
    assert "alter table orders rename column user_id to account_id" in left["schema.sql:1"]
    assert text(repo, "schema.sql") == schema.replace("orders (user_id", "orders (account_id") and repo.check()["ok"]


def test_a_type_with_the_columns_name_stays(repo):
    schema = "create table orders (NAME date, due date, check (NAME < date(due) and NAME > '2020-01-01'::date));"
    made(repo.commit({"schema.sql": schema.replace("NAME", "date")}), "rename", "orders.date", "placed_on")
    assert text(repo, "schema.sql") == schema.replace("NAME", "placed_on")


def test_a_rename_is_not_whole_while_code_still_makes_the_column(repo):
    table = "create table if not exists orders (user_id int)"
    install = f'import psycopg\npsycopg.connect().execute("{table}")'
    repo.commit({"schema.sql": table, "install.py": install} | READER)
    run = repo.run("rename", NAME, "account_id")
    assert run.code == 1 and "alter table orders rename column user_id to account_id" in run.err + run.out


def test_a_prisma_field_is_renamed_wherever_its_schema_lists_it(repo):
    schema = "model User {\n  id Int @id\n  NAME Int @unique\n  @@index([id, NAME])\n}\nmodel Gift {\n  userId Int @id\n  user User @relation(fields: [userId], references: [NAME])\n}"
    first = 'create table "User" (id int, "userId" int not null); create table "Gift" ("userId" int)'
    repo.commit({"schema.prisma": schema.replace("NAME", "userId"), "migrations/20240101000000_a/migration.sql": first})
    assert made(repo, "rename", "User.userId", "accountId") == {}
    assert text(repo, "schema.prisma") == schema.replace("NAME", "accountId")


def test_a_relation_takes_its_key_along(repo):
    related = 'models.ForeignKey(to="shop.Order", on_delete=models.CASCADE)'
    files = {path: one.replace("models.BigIntegerField(unique=True)", related) for path, one in DJANGO.items()}
    repo.commit(files).edit("app/shop/models.py", "user_id", "user").edit(
        "app/shop/views.py", "one.user_id", "one.user"
    )
    repo.edit("app/shop/migrations/0001_initial.py", "user_id", "user").commit()
    assert made(repo, "rename", "Order.user", "account") == {}
    assert "create(account_id=user_id)" in text(repo, "app/shop/views.py")
    assert "[one.account for one in Order.objects.filter(account_id__lte=order.account_id)" in text(
        repo, "app/shop/views.py"
    )


@pytest.mark.parametrize(
    ("name", "new", "why"),
    [
        (NAME, "Total", "has a field `Total` already"),
        (NAME, "buyer", "is reserved in o.odcs.yaml"),
        (NAME, "order", "reserved word of SQL"),
        (NAME, "2nd id; drop", "is not a name"),
        (NAME, "user_id", "has that name already"),
        ("orders.usr_id", "total", "Did you mean"),
        ("orders", "purchases", "is a whole asset"),
        ("public.orders.id", "number", "is a primary key"),
        ("Order.user_id", "lambda", "cannot be an attribute"),
    ],
)
def test_bad_input_is_refused_before_any_edit(repo, name, new, why):
    repo.commit(DJANGO if name[0] == "O" else TABLES | {"o.odcs.yaml": CONTRACT % "orders"})
    run = repo.run("rename", name, new, "--step", "add", "--write")
    assert run.code == 2 and why in run.err and repo.git("status", "--short") == ""


def test_a_models_column_in_three_steps_and_in_their_order(repo, monkeypatch):
    files = {
        "wh/dbt_project.yml": "name: wh",
        "wh/models/buyers.sql": "select\n    id as user_id,\n    count(*) as n\nfrom raw.users\ngroup by 1\norder by user_id\n",
        "wh/models/m.yml": "models:\n  - name: buyers\n    columns:\n      - name: user_id\n",
        "wh/o.odcs.yaml": CONTRACT % "buyers",
        "q.sql": "select user_id from buyers",
        "CODEOWNERS": "q.sql @ann",
    }
    before = text(repo.commit(files), "wh/models/buyers.sql")

    def step(*args):
        return made(repo, "rename", "buyers.user_id", "account_id", *args)

    def status():
        return repo.run("rename", "buyers.user_id", "account_id", "--status", "--format", "json").json

    assert "Run `--step add` first" in str(step("--step", "move"))
    assert step() == step() == {} and repo.verdict() == []
    repo.commit()
    assert (status()["next"], status()["remove_after"], status()["readers"][0]["owners"]) == (
        "move",
        "2030-03-15",
        ["@ann"],
    )
    assert "run `--step move` first" in step("--step", "remove")["q.sql:1"]
    assert step("--step", "move") == {} and repo.verdict() == []
    repo.commit()
    assert "until 2030-03-15" in str(step("--step", "remove")) and repo.git("status", "--short") == ""
    monkeypatch.setenv("DOWNWIND_NOW", "2030-03-15T10:00:00Z")
    assert step("--step", "remove") == {} and repo.verdict() == []
    assert text(repo, "wh/models/buyers.sql") == before.replace("user_id", "account_id")
    assert text(repo, "wh/models/m.yml") == files["wh/models/m.yml"].replace("user_id", "account_id")
    assert "user_id]" in text(repo, "wh/o.odcs.yaml")
    assert status()["next"] == "done"


def test_a_successor_that_was_only_announced_gets_its_trigger_and_backfill(repo):
    repo.commit(
        TABLES
        | READER
        | {"db/V2__a.sql": "alter table orders add account_id bigint", "o.odcs.yaml": CONTRACT % "orders"}
    )
    assert repo.run("deprecate", NAME, "--replaced-by", "account_id").code == 0
    assert "nothing writes it" in str(made(repo.commit(), "rename", NAME, "account_id", "--step", "move"))
    assert made(repo, "rename", NAME, "account_id") == {} and repo.verdict() == []
    assert "add column" not in text(repo, "db/V3__add_orders_account_id.sql")
    assert made(repo.commit(), "rename", NAME, "account_id", "--step", "move") == {} and repo.verdict() == []


def test_readers_in_another_repository_move_by_a_patch_or_from_their_own_side(repo, tmp_path):
    lake = Repo(tmp_path / "lake").commit(
        {"q.sql": "select user_id from public.orders\n", "downwind.toml": '[[repos]]\nname = "shop"\npath = "../shop"'}
    )
    repo.commit(TABLES | {"downwind.toml": '[[repos]]\nname = "lake"\npath = "../lake"'})
    assert made(repo, "rename", NAME, "account_id") == {} and "create trigger" in text(
        repo, "db/V2__add_orders_account_id.sql"
    )
    assert repo.commit().run("rename", NAME, "account_id", "--step", "move").code == 0
    assert text(repo, ".downwind/patches/lake.patch") == lake.run("rename", NAME, "account_id", "--step", "move").out
    assert "`--step move` first" in made(repo, "rename", NAME, "account_id", "--step", "remove")["q.sql:1"]
    git_apply(lake.root, text(repo, ".downwind/patches/lake.patch"))
    assert (
        lake.verdict() == [] and "is made in `shop`" in lake.run("rename", NAME, "account_id", "--step", "remove").err
    )
    assert made(repo, "rename", NAME, "account_id", "--step", "remove") == {} and repo.verdict() == []


JPA = "import jakarta.persistence.*\nimport org.springframework.stereotype.Service\n"


def test_an_attribute_that_begins_like_an_accessor(repo):
    model = (
        JPA
        + '@Entity @Table(name = "orders") class Order(@Id val id: Long,\n var NAME: Boolean)\nfun f(o: Order) = o.NAME'
    )
    table = "create table orders (id bigint primary key, is_paid boolean not null);"
    repo.commit({"db/V1__a.sql": table, "Order.kt": model.replace("NAME", "isPaid")})
    assert made(repo, "rename", "orders.is_paid", "is_settled") == {}
    assert text(repo, "Order.kt") == model.replace("NAME", "isSettled")


def test_an_attribute_that_other_tables_inherit_is_not_renamed_for_one(repo):
    models = JPA + "@MappedSuperclass abstract class Owned(@Id val id: Long,\n val userId: Long)\n"
    models += "".join(
        f'@Entity @Table(name = "{one}s") class {one.title()} : Owned(1, 1)\n' for one in ("order", "gift")
    )
    tables = "".join(
        f"create table {one} (id bigint primary key, user_id bigint not null);" for one in ("orders", "gifts")
    )
    run = repo.commit({"db/V1__a.sql": tables, "Models.kt": models}).run("rename", NAME, "account_id")
    assert (run.code, run.out) == (2, "") and "several tables inherit `userId`" in run.err
    both = "".join(f"alter table {one} rename column user_id to account_id;\n" for one in ("orders", "gifts"))
    assert made(repo.write({"db/V2__b.sql": both})) == {}
    assert text(repo, "Models.kt") == models.replace("userId", "accountId")


def test_readers_move_before_entity_framework_makes_the_migration(repo):
    code = """using Microsoft.EntityFrameworkCore;
public class Order { public int Id { get; set; }
    public long NAME { get; set; } }
public class Form { public long UserId { get; set; } }
public class Shop : DbContext { public DbSet<Order> Orders { get; set; }
    void Configure(DbContextOptionsBuilder options) => options.UseMySql("");
    public long Last() => Orders.First().NAME;
    public void Place(Form form) { Order one = new() { NAME = form.UserId }; Orders.Add(one); } }
"""
    migration = """using Microsoft.EntityFrameworkCore.Migrations;
class M : Migration { protected override void Up(MigrationBuilder m) {
    m.CreateTable(name: "Orders", columns: t => new { Id = t.Column<int>(), UserId = t.Column<long>() }); } }"""
    project = '<PackageReference Include="Pomelo.EntityFrameworkCore.MySql" />'
    files = {"Shop.csproj": project, "Shop.cs": code.replace("NAME", "UserId"), "Migrations/1_A.cs": migration}
    left = made(repo.commit(files | {"downwind.toml": 'dialect = "mysql"'}), "rename", "Order.UserId", "AccountId")
    assert list(left) == ["Shop.cs:3"] and "dotnet ef migrations add" in left["Shop.cs:3"]
    assert text(repo, "Shop.cs") == code.replace("NAME", "AccountId")


def test_a_models_own_uses_and_templates_that_hide_brackets_or_list_columns(repo):
    hook = """{{ config(post_hook="{{ grant() }}", partition_by={'range': {'start': 0}}) }}\n"""
    unpivot = "{{ dbt_utils.unpivot(ref('buyers'), exclude=['NAME']) }}"
    files = {
        "wh/dbt_project.yml": "name: wh",
        "wh/packages.yml": "packages: [{package: dbt-labs/dbt_utils, version: 1.3.0}]",
        "wh/models/buyers.sql": "with a as (select id as NAME from raw.users)\nselect *, NAME > 0 as known from a",
        "wh/models/hooked.sql": hook + "select KEPT from {{ ref('buyers') }}",
        "wh/models/long.sql": f"with u as ({unpivot})\nselect KEPT, value from u",
    }

    def spelt(name, kept):
        return {path: one.replace("NAME", name).replace("KEPT", kept) for path, one in files.items()}

    assert made(repo.commit(spelt("user_id", "user_id")), "rename", "buyers.user_id", "account_id") == {}
    assert {path: text(repo, path) for path in files} == spelt("account_id", "account_id as user_id")


@pytest.mark.parametrize(
    ("files", "model"),
    [
        (
            {
                "db/schema.rb": RAILS_SCHEMA,
                "db/migrate/20240101120000_a.rb": "class A < ActiveRecord::Migration[7.1]\nend",
                "app/models/order.rb": "class Order < ActiveRecord::Base\n  def who = user_id\nend\n",
                "app/models/gift.rb": "class Gift < Order\nend\n",
            },
            'class Order < ActiveRecord::Base\n  self.ignored_columns += ["user_id"]\n  def who = account_id\nend\n',
        ),
        (
            {
                "database/migrations/2020_01_01_120000_a.php": LARAVEL,
                "resources/views/order.twig": "{{ order.user_id }}",
                "app/Order.php": "<?php class Order extends Illuminate\\Database\\Eloquent\\Model {\npublic $fillable = ['user_id']; }",
            },
            "<?php class Order extends Illuminate\\Database\\Eloquent\\Model {\npublic $fillable = ['account_id']; }",
        ),
    ],
    ids=["rails", "laravel"],
)
def test_three_steps_where_a_model_declares_no_columns(repo, files, model):
    repo.commit(files)
    for step in ("add", "move", "remove"):
        assert made(repo, "rename", NAME, "account_id", "--step", step) == {} and repo.verdict() == []
        repo.commit()
    assert [text(repo, path) for path in files if "rder." in path][-1] == model
    assert not any("user_id" in text(repo, path) for path in files if path.endswith(".twig"))
