"""In each file, `«old»` marks a name that must move. All else must stay."""

import re

import pytest

from fixing import DJANGO, RENAME, SENDS, TABLES, made, text

NEW = {
    "user_id": "account_id", "userId": "accountId", "UserID": "AccountID", "getUserId": "getAccountId",
    "setUserId": "setAccountId", "findByUserIdAndTotal": "findByAccountIdAndTotal",
}  # fmt: skip


def spelt(files, *marks):
    """With the new name at each of these marks. `⟦old⟧` is the definition, which the change itself renames."""

    def name(found):
        old, _, new = found[2].partition("|")
        return (new or NEW[old]) if found[1] in marks else old

    return {path: re.sub("([«⟦])(.*?)[»⟧]", name, one) for path, one in files.items()}


def moves(repo, files, change=()):
    repo.commit(spelt(files)).write(spelt(files, "⟦") | dict(change))
    assert made(repo) == {} and repo.check()["ok"]
    repo.commit().write(spelt(files, "⟦", "«"))
    assert not (diff := repo.git("diff", "-U0")), diff


def test_django_with_its_templates_and_sql(repo):
    views = """
        from django.db import connection
        from django.db.models import Count, F, Q
        from django.shortcuts import render
        from shop.models import Order

        def show(request, user_id):  # user_id
            order = Order.objects.exclude(«user_id»__lt=user_id).order_by("-«user_id»").first()
            print("no user_id:", f"{order.«user_id»}", {"user_id": order.«user_id»}, request.GET["user_id"])
            return render(request, "order.html", {"order": order})

        def count(other):
            Order.objects.filter(Q(«user_id»=1) | Q(note="user_id")).update(«user_id»=F("«user_id»") + 1)
            order = Order.objects.get()
            Order.objects.filter(«user_id»=1).update(note={"user_id": order.«user_id»})
            connection.cursor().execute("select user_id from elsewhere where id = %s", [order.«user_id»])
            rows = Order.objects.values("«user_id»").annotate(n=Count("id"))
            return [{"user_id": row["«user_id»"]} for row in rows]

        def raw():
            with connection.cursor() as cursor:
                cursor.execute("select «user_id|account_id as user_id» " "from shop_order where «user_id» = %(user_id)s", {"user_id": 1})
    """
    files = DJANGO | {
        "app/shop/views.py": views,
        "app/shop/templates/order.html": '{% if order %}<b class="user_id">{{ order.«user_id» }}</b>{% endif %}',
        "app/shop/models.py": DJANGO["app/shop/models.py"].replace("user_id", "«user_id»"),
    }
    migration = """
        from django.db import migrations

        class Migration(migrations.Migration):
            dependencies = [("shop", "0001_initial")]
            operations = [migrations.RenameField("order", "user_id", "account_id")]
    """
    moves(repo, files, {"app/shop/migrations/0002_x.py": migration})


def test_sql_stays_while_only_the_model_has_changed(repo):
    files = DJANGO | {"q.sql": "select user_id from shop_order", "app/shop/tests.py": "Order(user_id=1)"}
    left = made(repo.commit(files).edit("app/shop/models.py", "user_id", "account_id"))
    assert "its migrations do not" in left.pop("app/shop/models.py:5")
    assert left == {
        "q.sql:1": "the column is still called `user_id`: add the migration that renames it",
        "app/shop/tests.py:1": "tests are not edited, and this one spells `user_id`",
    }
    assert "create(account_id=user_id)" in text(repo, "app/shop/views.py")


def test_prisma_and_shorthand(repo):
    files = {
        "package.json": "{}",
        "schema.prisma": "model Order {\n  id Int @id\n  ⟦userId⟧ Int\n}",
        "a.ts": """
            import { PrismaClient } from "@prisma/client";
            const prisma = new PrismaClient();
            export async function find(userId: number) {
              const order = await prisma.order.findFirst({ where: { «userId|accountId: userId» } });
              return { userId: "«userId»" in order && order.«userId» };
            }
            export async function first() {
              const { «userId|accountId: userId» } = await prisma.order.findFirstOrThrow();
              return userId;
            }
        """,
    }
    moves(repo, files)


def test_go_rows_that_are_scanned_into_the_model_get_no_alias(repo):
    main = """
        package main

        import "github.com/jmoiron/sqlx"

        type Order struct {
            ⟦UserID⟧ int64 `db:"⟦user_id⟧" json:"user_id"`
        }

        func load(db *sqlx.DB) int64 {
            var order Order
            db.Get(&order, `SELECT «user_id» FROM orders`)
            db.NamedExec(`UPDATE orders SET «user_id» = :«user_id»`, order)
            return order.«UserID»
        }
    """
    moves(repo, TABLES | {"go.mod": "module x", "main.go": main}, RENAME)


def test_a_key_that_may_be_the_column_too_is_listed(repo):
    main = """
        package main

        type Order struct {
            ⟦UserID⟧ int64 `db:"⟦user_id⟧"`
        }

        func (order *Order) save() { order.Updates(Map{"UserID": order.UserID}) }
    """
    files = TABLES | {"go.mod": "module x", "main.go": main}
    assert (
        "still has the old name as a key"
        in made(repo.commit(spelt(files)).write(spelt(files, "⟦") | RENAME))["main.go:7"]
    )
    assert 'Map{"UserID": order.AccountID}' in text(repo, "main.go")


def test_java_accessors_derived_queries_and_a_mapper(repo):
    files = {
        "pom.xml": "",
        "Order.java": """
            import jakarta.persistence.*;
            @Entity @Table(name = "orders")
            public class Order {
              @Id private Integer id;
              private Integer total;
              private Long «userId»;
              public Long «getUserId»() { return «userId»; }
              public String toString() { return helper().add("userId", «userId»).toString(); }
              public void «setUserId»(Long userId) { this.«userId» = userId; }
            }
        """,
        "Orders.java": """
            import org.springframework.data.jpa.repository.*;
            public interface Orders extends JpaRepository<Order, Integer> {
              Order «findByUserIdAndTotal»(Long userId, int total);
              @Query("select o from Order o where o.«userId» = :userId")
              Order one(Long userId);
            }
        """,
        "Shop.java": """
            class Shop {
              private Orders orders;
              Long buyer() { Order order = orders.«findByUserIdAndTotal»(1L, 2); return order.«getUserId»(); }
            }
        """,
        "OrderMapper.xml": """
            <mapper namespace="OrderMapper">
              <resultMap id="row" type="Order">
                <result column="«user_id»" property="«userId»" />
              </resultMap>
              <select id="all" resultMap="row">select t.«user_id» from orders t</select>
            </mapper>
        """,
    }
    moves(repo, TABLES | files, RENAME)


def test_entity_framework(repo):
    files = {
        "Shop.csproj": "",
        "Orders.cs": """
            using Microsoft.EntityFrameworkCore;
            public class Order { public int Id { get; set; }
                public long ⟦UserId|AccountId⟧ { get; set; } }
            public class Shop : DbContext { public DbSet<Order> Orders { get; set; } }
            public class Till(Shop db)
            {
                public void Add(long UserId) => db.Orders.Add(new Order { «UserId|AccountId» = 1 });
                public object All() => db.Orders.Select(o => new { o.Id, «o.UserId|UserId = o.AccountId» });
            }
        """,
    }
    moves(repo, files)


def test_rails(repo):
    files = {
        "Gemfile": 'gem "rails"',
        "db/schema.rb": 'ActiveRecord::Schema[7.1].define(version: 1) do\n  create_table "orders" do |t|\n    t.bigint "⟦user_id⟧"\n  end\nend',
        "app/models/order.rb": """
            class Order < ActiveRecord::Base
              validates :«user_id», presence: true
              def label = "#{«user_id»}" + self.«user_id».to_s
              def moved = «user_id»_changed?
              def self.of(user_id) = find_by(«user_id:|account_id: user_id»)
              def self.one = Order.find_by_«user_id»(1)
            end
        """,
    }
    moves(repo, files)


CONSUMERS = {
    "py/take.py": """
        import json
        from confluent_kafka import Consumer
        from pydantic import «BaseModel|BaseModel, Field»

        class Placed(BaseModel):
            user_id: «int|int = Field(validation_alias="account_id")»

        def take():
            consumer = Consumer({})
            consumer.subscribe(["orders"])
            message = consumer.poll()
            print(Placed.model_validate_json(message.value()).user_id)
            print({"user_id": json.loads(message.value())["«user_id»"]})
    """,
    "go/main.go": """
        package main

        import ("context"; "encoding/json"; "github.com/segmentio/kafka-go")

        type Placed struct {
            Who int64 `json:"«user_id»,omitempty"`
        }

        func main() {
            message, _ := kafka.NewReader(kafka.ReaderConfig{Topic: "orders"}).ReadMessage(context.Background())
            var placed Placed
            json.Unmarshal(message.Value, &placed)
            println(placed.Who)
        }
    """,
    "ts/take.ts": """
        import { Kafka } from "kafkajs";
        import { z } from "zod";
        const Placed = z.object({
          «user_id»: z.number(),
        });
        const consumer = new Kafka({}).consumer({});
        await consumer.subscribe({ topic: "orders" });
        await consumer.run({ eachMessage: async ({ message }) => {
          const placed = Placed.parse(JSON.parse(message.value.toString()));
          console.log(placed.«user_id»);
        }});
    """,
}


def test_consumers_of_an_event(repo):
    manifests = {"py/pyproject.toml": "", "go/go.mod": "module x", "ts/package.json": "{}", "shop/pyproject.toml": ""}
    moves(repo, manifests | CONSUMERS | {"shop/send.py": SENDS.replace("user_id", "⟦user_id⟧")})


@pytest.mark.parametrize(
    ("path", "code"),
    [
        ("a.rs", 'fn f() { query("SELECT «user_id|account_id AS user_id» FROM orders WHERE «user_id» = $1"); }'),
        ("a.ex", 'def f, do: Repo.query("UPDATE orders SET «user_id» = 1")'),
    ],
)
def test_a_language_that_is_only_searched(repo, path, code):
    moves(repo, TABLES | {path: code}, RENAME)


def test_kotlin_names_a_member_with_nothing_in_front(repo):
    code = """
        import org.jetbrains.exposed.sql.*
        object Orders : Table("orders") {
            val ⟦userId⟧ = long("⟦user_id⟧")
            fun label() = "userId is $«userId»"
        }
        fun place(id: Long) = Orders.insert { it[«userId»] = id }
        fun other(userId: Long) = println(userId)
    """
    moves(repo, {"Orders.kt": code})


def test_a_builder_is_given_anothers_member_of_the_same_name(repo):
    code = """
        import jakarta.persistence.*;
        @Entity @Table(name = "orders") @lombok.Builder class Order { @Id Long id;
            Long ⟦userId⟧; }
        record Form(Long userId) {}
        class Till { Order of(Form form) { return Order.builder()
            .«userId»(form.userId())
            .build(); } }
    """
    moves(repo, {"Order.java": code})


def test_kotlin_sets_a_member_from_anothers_of_the_same_name(repo):
    code = """
        import jakarta.persistence.*
        @Entity @Table(name = "orders") class Order(@Id val id: Long,
            var ⟦userId⟧: Long)
        class Form(val userId: Long)
        fun fill(order: Order, form: Form) = order.apply { «userId» = form.userId }
    """
    moves(repo, {"Order.kt": code})
