"""What holds between services, whatever their languages."""

import pytest

from support import sent

OWNERS = {
    "prisma": {
        "package.json": "{}",
        "schema.prisma": "model users {\n id Int @id\n email String\n}",
        "read.ts": "export const f = (prisma) => prisma.users.findMany({ select: { email: true } });",
    },
    "go": {
        "go.mod": "module m",
        "schema.sql": "create table users (id int, email text);",
        "read.go": 'package m\nimport "database/sql"\nfunc f(db *sql.DB) { db.Query("select email from users") }',
    },
    "jpa": {
        "pom.xml": "",
        "User.java": 'import jakarta.persistence.*;\n@Entity @Table(name = "users") class User { @Id int id; String email; }',
        "Read.java": "interface Read extends JpaRepository<User, Long> { User findByEmail(String e); }",
    },
}


@pytest.mark.parametrize("changed", OWNERS)
def test_services_that_each_own_a_users_table_keep_their_readers(repo, changed):
    repo.commit({f"{service}/{name}": text for service, files in OWNERS.items() for name, text in files.items()})
    assert repo.scan()["blind_spots"] == []
    report = repo.edit(f"{changed}/{list(OWNERS[changed])[1]}", "email", "mail").check()
    (finding,) = report["findings"]
    assert (finding["level"], finding["asset"]) == ("error", f"{changed}:public.users")
    assert {one["at"]["path"].partition("/")[0] for one in finding["readers"]} == {changed}


def test_a_model_reads_the_table_that_a_folder_of_migrations_makes(repo):
    repo.commit(
        {
            "db/V1__users.sql": "create table users (id int, email text);",
            **{f"jpa/{k}": v for k, v in OWNERS["jpa"].items()},
        }
    )
    (found,) = repo.write({"db/V2__drop.sql": "alter table users drop column email;"}).verdict()
    assert (
        found.startswith("error field-removed public.users.email at db/V2__drop.sql:1") and "jpa/User.java:2" in found
    )


def test_scan_names_the_languages_and_libraries_that_it_does_not_read(repo):
    repo.write(
        {"a/consumer.rs": "", "a/b.rs": "", "main.scala": "", "test/x.rb": "", "q.ts": 'import s from "sequelize";'}
    )
    out = repo.run("scan").out
    assert "in them: Rust (2 files), Scala (1 file)\n" in out and "Sequelize is not read" in out
    assert repo.scan()["unread_languages"] == {"Rust": 2, "Scala": 1}


def test_debeziums_router_names_an_outboxs_topic(repo):
    repo.write({
        "register.json": '{"config": {"transforms.o.type": "io.debezium.transforms.outbox.EventRouter"}}',
        "app.py": """
            import json, psycopg
            def place(cursor):
                cursor.execute("insert into outbox (aggregatetype, type, payload) values (%s, 'Placed', %s)", ("order", json.dumps({"a": 1})))
            """,
    })  # fmt: skip
    assert sent(repo) == {"kafka:outbox.event.order": {"a"}}


def test_a_setting_decides_no_test(repo):
    code = 'import pg from "pg";\nif (process.env.MODE === "a") { new pg.Pool().query("select a from t") } else { new pg.Pool().query("select b from t") }'
    assert repo.write({".env.example": "MODE=a", "use.ts": code}).fields()["public.t"] == ["a", "b"]


def test_a_cached_answer_follows_the_files_that_decide_imports(repo):
    send = 'import { Kafka } from "kafkajs"; import { TOPIC } from "@names";\nnew Kafka().producer().send({ topic: TOPIC, messages: [{ value: JSON.stringify({ a: 1 }) }] });'
    config = '{"compilerOptions": {"paths": {"@names": ["./one.ts"]}}}'
    repo.write(
        {
            "use.ts": send,
            "one.ts": 'export const TOPIC = "one";',
            "two.ts": 'export const TOPIC = "two";',
            "tsconfig.json": config,
        }
    )
    assert sent(repo) == {"kafka:one": {"a"}}
    assert sent(repo.edit("tsconfig.json", "one", "two")) == {"kafka:two": {"a"}}


CONTRACT = """
    apiVersion: v3.1.0
    kind: DataContract
    id: placed
    version: 1.0.0
    status: active
    schema:
      - name: placed
        physicalName: orders.placed
        physicalType: topic
        properties:
          - {name: order_id, logicalType: string, required: true}
          - {name: channel, logicalType: string, required: true, customProperties: [{property: default, value: web}]}
    """
EMITS = """
    from pathlib import Path
    import downwind

    emitter = downwind.Emitter(downwind.Contract.load(Path(__file__).parent / "contracts" / "placed.odcs.yaml"))

    def place(connection, order):
        emitter.emit(connection, {"order_id": order.id}, key=order.id)
    """


def test_an_emitter_sends_to_its_contracts_subject(repo):
    repo.commit({"contracts/placed.odcs.yaml": CONTRACT, "app.py": EMITS})
    assert sent(repo) == {"kafka:orders.placed": {"order_id", "channel"}}
    assert not repo.edit("app.py", '"order_id"', '"id"').check()["ok"]


def test_a_new_send_around_an_emitter_is_a_warning_once(repo):
    repo.commit({"contracts/placed.odcs.yaml": CONTRACT, "app.py": EMITS})
    other = 'import json, kafka\nkafka.KafkaProducer().send("orders.placed", json.dumps({"order_id": "1", "channel": "x"}))\n'
    assert repo.write({"other.py": other}).verdict() == ["warning emitter-bypassed orders.placed at other.py:2"]
    assert repo.commit().write({"other.py": "# moved\n" + other}).verdict() == []


def test_protobuf_links_python_and_typescript_by_the_schemas_names(repo):
    repo.commit({
        "placed.proto": 'syntax = "proto3";\nmessage Placed { string order_id = 1; Money total = 2; }\nmessage Money { int64 whole_units = 1; }',
        "send.py": """
            import kafka
            from gen import placed_pb2
            def send(order):
                event = placed_pb2.Placed(order_id=order.id)
                event.total.whole_units = order.sum
                kafka.KafkaProducer().send("t", event.SerializeToString())
            """,
        "read.ts": """
            import { Kafka } from "kafkajs";
            import { Placed } from "./gen/placed";
            const consumer = new Kafka().consumer();
            consumer.subscribe({ topic: "t" });
            consumer.run({ eachMessage: ({ message }) => save(Placed.decode(message.value).total?.wholeUnits) });
            """,
    })  # fmt: skip
    assert sent(repo) == {"kafka:t": {"order_id", "total", "total.whole_units"}}
    (found,) = repo.edit("send.py", "    event.total.whole_units = order.sum\n", "").verdict()
    assert found.startswith("error field-removed t.total") and "read.ts:5" in found


# For each ORM: its files, and the edits that rename the attribute alone and the column too.
MAPPINGS = {
    "prisma": ("schema.prisma", 'model User {\n id Int @id\n email String @map("mail")\n @@map("users")\n}', "email"),
    "drizzle": ("s.ts", 'import * as pg from "drizzle-orm/pg-core";\nexport const u = pg.pgTable("users", {\nemail: pg.text("mail") });', "email"),
    "typeorm": ("u.ts", 'import { Entity, Column } from "typeorm";\n@Entity("users") class U {\n@Column({ name: "mail" }) email: string }', "email"),
    "gorm": ("u.go", 'package m\nimport "gorm.io/gorm"\ntype User struct { Email string `gorm:"column:mail"` }\nfunc f(db *gorm.DB) { db.AutoMigrate(&User{}) }', "Email"),
    "jpa": ("U.java", 'import javax.persistence.*;\n@Entity @Table(name = "users") class U {\n@Column(name = "mail") String email; }', "email"),
}  # fmt: skip


@pytest.mark.parametrize("orm", MAPPINGS)
def test_an_orm_may_rename_an_attribute_and_not_its_column(repo, orm):
    path, text, attribute = MAPPINGS[orm]
    repo.commit({path: text, "report.sql": "select mail from users"})
    assert repo.edit(path, attribute, attribute + "Address").verdict() == []
    old = "column:mail" if orm == "gorm" else '"mail"'
    assert repo.edit(path, old, old.replace("mail", "post")).verdict() == [
        f"error field-removed public.users.mail at {path}:3 <- report report.sql:1"
    ]


def test_a_field_is_followed_across_three_languages_into_a_report(repo):
    repo.commit({
        "web/package.json": "{}",
        "web/send.js": """
            const { Kafka } = require("kafkajs");
            class Events {
              constructor() { this.producer = new Kafka({}).producer(); }
              async placed(order) {
                await this.producer.send({ topic: process.env.TOPIC || "placed", messages: [{ value: JSON.stringify({ userId: order.user }) }] });
              }
            }
            module.exports = new Events();
            """,
        "enrich/go.mod": "module enrich",
        "enrich/main.go": """
            package main
            import ("encoding/json"; "log/slog"; "github.com/segmentio/kafka-go")
            type In struct { User string `json:"userId"` }
            type Out struct { Buyer string `json:"buyer_id"` }
            func main() {
                w := &kafka.Writer{Topic: "enriched"}
                m, err := kafka.NewReader(kafka.ReaderConfig{Topic: "placed"}).ReadMessage(ctx)
                var in In
                if err = json.Unmarshal(m.Value, &in); err != nil { slog.Error("bad", "body", string(m.Value)); return }
                b, _ := json.Marshal(Out{Buyer: in.User})
                w.WriteMessages(ctx, kafka.Message{Value: b})
            }
            """,
        "store/pom.xml": "",
        "store/Store.java": """
            import org.springframework.kafka.annotation.KafkaListener;
            @Slf4j @RequiredArgsConstructor class Store {
                @JsonNaming(SnakeCaseStrategy.class) record Enriched(String buyerId) {}
                private final JdbcTemplate jdbc;
                @KafkaListener(topics = "enriched") void on(Enriched e) {
                    log.info("got {}", e);
                    jdbc.update("insert into orders (buyer) values (?)", e.buyerId());
                }
            }
            """,
        "store/V1__a.sql": "create table orders (buyer text);",
        "report.sql": "select buyer from orders",
    })  # fmt: skip
    report = repo.edit("web/send.js", "userId", "accountId").check()
    (finding,) = report["findings"]
    assert [one["at"]["path"] for one in finding["readers"]] == ["enrich/main.go"] and repo.scan()["blind_spots"] == []
    assert {"public.orders", "report"} <= {one["name"] for one in finding["downstream"]}


def test_a_change_in_a_language_that_is_not_read_is_a_blind_spot(repo):
    repo.commit({"a.rs": "a = 1", "b.rs": "b = 1", "C.kt": "val c = 1", "q.sql": "select 1 as one"})
    assert repo.edit("q.sql", "one", "two").check("--strict")["blind_spots"] == []
    (spot,) = repo.edit("a.rs", "1", "2").check()["blind_spots"]
    assert (spot["at"]["path"], spot["reason"]) == ("a.rs", "Rust is not read, so this change is unchecked")
    assert (repo.run("check").code, repo.run("check", "--strict").code) == (0, 1)


MODULES = {
    "app/pom.xml": "",
    "app/db/migration/V1__users.sql": "create table users (id int, email text);",
    "app/Read.java": "import core.User;\ninterface Read extends JpaRepository<User, Long> { User findByEmail(String e); }",
    "core/pom.xml": "",
    "core/User.java": "package core;\n" + OWNERS["jpa"]["User.java"],
    "core/Count.java": 'import org.springframework.jdbc.core.JdbcTemplate;\nclass Count { void f(JdbcTemplate db) {\ndb.queryForList("select email from users"); } }',
    "mail/pom.xml": "",
    "mail/Send.java": "import core.User;\ninterface Send extends JpaRepository<User, Long> { int countByEmail(String e); }",
    **{f"go/{name}": text for name, text in OWNERS["go"].items()},
}


def test_a_module_holds_the_migrations_of_the_models_that_it_uses(repo):
    repo.commit(MODULES)
    assert {one["id"] for one in repo.scan()["assets"] if one["kind"] == "table"} == {
        "app:public.users",
        "go:public.users",
    }
    (finding,) = repo.write({"app/db/migration/V2__drop.sql": "alter table users drop email;"}).check()["findings"]
    assert (finding["level"], finding["asset"]) == ("error", "app:public.users")
    readers = {one["at"]["path"] for one in finding["readers"]}
    assert readers == {"app/Read.java", "core/User.java", "core/Count.java", "mail/Send.java"}


def test_a_module_that_adds_a_column_still_reads_the_others(repo):
    more = {"core/db/migration/V1__more.sql": "alter table users add nick text;"}
    repo.commit(
        MODULES | more | {"core/User.java": MODULES["core/User.java"].replace("int id;", "int id; String nick;")}
    )
    assert repo.run("lint").code == 0
    (found,) = repo.write({"app/db/migration/V2__drop.sql": "alter table users drop email;"}).verdict()
    assert found.startswith("error field-removed public.users.email") and "core/User.java:3" in found


def test_a_project_of_migrations_alone_makes_the_tables_of_another(repo):
    def migration(body):
        return f"using Microsoft.EntityFrameworkCore.Migrations;\nclass M : Migration {{ protected override void Up(MigrationBuilder m) {{ {body} }} }}"

    repo.commit({
        "Data/Data.csproj": "",
        "Data/Db.cs": """using Microsoft.EntityFrameworkCore;
            public class User { public int Id { get; set; } public string Email { get; set; } }
            public class Db : DbContext { public DbSet<User> Users { get; set; } }""",
        "Steps/Steps.csproj": "",
        "Steps/Migrations/1_A.cs": migration('m.CreateTable("Users", t => new { Id = t.Column<int>(), Email = t.Column<string>() });'),
    })  # fmt: skip
    (found,) = repo.write({"Steps/Migrations/2_B.cs": migration('m.DropColumn("Email", "Users");')}).verdict()
    assert found.startswith("error field-removed public.Users.Email") and "Data/Db.cs:2" in found
