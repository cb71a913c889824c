import pytest

from fixing import DJANGO, LOADS, RENAME, SENDS, TABLES, made, text

EVENTS = {
    "load.py": LOADS,
    "db/V1__a.sql": "create table events (payload jsonb)",
    "q.sql": "select payload->>'user_id' as u from events",
}
KAFKAJS = 'import { Kafka } from "kafkajs";\nexport const send = (user_id: number, account_id: number) =>\n  new Kafka({}).producer().send({ topic: "orders", messages: [{ value: JSON.stringify({ id: 1, NAME }) }] });'
GO = """
    package main
    import ("encoding/json"; "github.com/segmentio/kafka-go")
    type Placed struct {
        Buyer int64 `json:"NAME"`
    }
    func send(w *kafka.Writer, p Placed) {
        value, _ := json.Marshal(p)
        w.WriteMessages(nil, kafka.Message{Topic: "orders", Value: value})
    }
"""
SETS = SENDS.replace('            "user_id": order.buyer,\n        }', '        }\n        event["NAME"] = order.buyer')


@pytest.mark.parametrize(
    ("path", "code", "shimmed"),
    [
        ("send.py", SENDS.replace("user_id", "NAME"), '"account_id": order.buyer,\n        "user_id": order.buyer,\n'),
        ("send.py", SETS, 'event["account_id"] = order.buyer\n    event["user_id"] = order.buyer\n'),
        ("send.ts", KAFKAJS, "{ id: 1, account_id, user_id: account_id }"),
        ("send.go", GO, 'Buyer int64 `json:"user_id"`'),
    ],
    ids=["entry", "statement", "shorthand", "tag"],
)
def test_a_producer_sends_the_old_key_again(repo, path, code, shimmed):
    repo.commit(EVENTS | {path: code.replace("NAME", "user_id")}).write({path: code.replace("NAME", "account_id")})
    assert not repo.check()["ok"]
    assert made(repo, "fix", "--shim") == {} and shimmed in text(repo, path)
    assert repo.verdict() == [] and repo.git("diff", "q.sql") == ""


def test_a_value_that_would_differ_is_not_sent_twice(repo):
    repo.commit(EVENTS | {"send.py": SENDS.replace("order.buyer", "uuid4()")}).edit("send.py", "user_id", "account_id")
    assert "worked out twice" in made(repo, "fix", "--shim")["send.py:7"]


def test_a_view_gets_the_old_name_last(repo):
    view = "create view v as\nselect\n    user_id as buyer,\n    count(*) as n\nfrom orders group by 1\nunion all select 1, 2"
    repo.commit(TABLES | {"v.sql": view, "q.sql": "select buyer from v"}).edit("v.sql", "as buyer", "as account")
    assert made(repo, "fix", "--shim") == {} and repo.check()["ok"]
    assert text(repo, "v.sql").endswith(
        "as n,\n    user_id as buyer\nfrom orders group by 1\nunion all select 1, 2, 1 as buyer"
    )


MODELS = {
    "django": (DJANGO, "app/shop/models.py", "shop_order", "user_id", "account_id", 'BigIntegerField(unique=True, db_column="user_id")'),
    "sqlalchemy": (
        {"m.py": "from sqlalchemy import Column, Integer\nfrom sqlalchemy.orm import DeclarativeBase\nclass Base(DeclarativeBase): pass\nclass Order(Base):\n    __tablename__ = 'orders'\n    id = Column(Integer, primary_key=True)\n    user_id = Column(Integer)\n"},
        "m.py", "orders", "user_id", "account_id", 'account_id = Column("user_id", Integer)',
    ),
    "prisma": ({"schema.prisma": "model orders {\n  id Int @id\n  user_id Int // who\n}"}, "schema.prisma", "orders", "user_id", "account_id", 'account_id Int @map("user_id") // who'),
    "jpa": (
        {"Order.java": 'import jakarta.persistence.Entity;\nimport jakarta.persistence.Id;\nimport jakarta.persistence.Table;\n@Entity @Table(name = "orders")\nclass Order {\n  @Id private Long id;\n  private Long user_id;\n}'},
        "Order.java", "orders", "user_id", "account_id", '  @Column(name = "user_id")\n  private Long account_id;',
    ),
}  # fmt: skip


@pytest.mark.parametrize("orm", MODELS)
def test_a_model_keeps_its_column_under_the_new_attribute(repo, orm):
    files, path, table, old, new, shimmed = MODELS[orm]
    repo.commit(files | {"q.sql": f"select user_id from {table}"}).edit(path, old, new)
    assert not repo.check()["ok"]
    assert made(repo, "fix", "--shim") == {} and shimmed in text(repo, path)
    assert repo.check()["ok"] and repo.git("diff", "q.sql") == ""


def test_a_column_that_a_migration_renamed_comes_back_in_another(repo, postgres_server, postgres_url):
    repo.commit(TABLES | {"w.sql": "insert into orders (id, user_id) values (2, 8)"}).write(RENAME)
    assert made(repo, "fix", "--shim") == {} and repo.check()["ok"]
    with postgres_server.connect(postgres_url) as db:
        for number, path in enumerate(sorted((repo.root / "db").iterdir())):
            db.execute(path.read_text() + "insert into orders values (1, 7);" * (number == 0))
        db.execute(text(repo, "w.sql") + "; insert into orders (id, account_id) values (3, 9)")
        assert db.execute("select user_id, account_id from orders order by id").fetchall() == [(7, 7), (8, 8), (9, 9)]
