"""Go's idioms, each by the reads and writes that it gives."""

import pytest

from support import reads, sent

IMPORTS = """
import (
    "context"
    "database/sql"
    "encoding/json"
    "fmt"
    "os"

    "example.com/shop/bus"
    pb "example.com/shop/gen"
    "github.com/IBM/sarama"
    confluent "github.com/confluentinc/confluent-kafka-go/v2/kafka"
    "github.com/jackc/pgx/v5"
    "github.com/jmoiron/sqlx"
    "github.com/segmentio/kafka-go"
    "github.com/spf13/viper"
    "google.golang.org/protobuf/proto"
    "gorm.io/gorm"
)
"""
BUS = """
func Publish(topic string, event any) error {
    data, err := json.Marshal(event)
    if err != nil {
        return fmt.Errorf("encode: %w", err)
    }
    return (&kafka.Writer{}).WriteMessages(context.Background(), kafka.Message{Topic: topic, Value: data})
}
"""
EVENT = 'type E struct {\nA string `json:"a"`\nB int `json:"b,omitempty"`\nC string `json:"-"`\nhidden int\n}\n'
PROTO = 'syntax = "proto3";\nmessage Placed { string order_id = 1; Money total = 2; string note = 3; }\nmessage Money { int64 whole_units = 1; }'


def project(repo, code, **others):
    files = {"main": code} | others
    sources = {f"{name}.go": f"package main\n{IMPORTS}{text}" for name, text in files.items()}
    if any("bus." in text for text in files.values()):
        sources["bus/bus.go"] = f"package bus\n{IMPORTS}{BUS}"
    return repo.write({"go.mod": "module example.com/shop", **sources})


PRODUCERS = {
    "struct": EVENT + 'func f() { bus.Publish("t", E{A: "x"}) }',
    "map": 'func f(x int) {\nm := map[string]any{"a": 1, "c": 2}\nm["b"] = x\ndelete(m, "c")\nbus.Publish("t", m) }',
    "embedded": 'type Base struct { A string `json:"a"` }\ntype E struct {\nBase\nB int `json:"b"`\n}\nfunc f(e *E) { bus.Publish("t", e) }',
    "anonymous": 'func f() { bus.Publish("t", struct {\nA int `json:"a"`\nB int `json:"b"`\n}{1, 2}) }',
    "own marshal": """type E struct{ X int }
        func (e E) MarshalJSON() ([]byte, error) { return json.Marshal(map[string]int{"a": e.X, "b": 1}) }
        func f() { bus.Publish("t", E{}) }""",
    "default": EVENT + """func env(key, fallback string) string {
        if v, ok := os.LookupEnv(key); ok { return v }
        return fallback }
        var topic = env("TOPIC", "t")
        func f(e E) { bus.Publish(topic, e) }""",
    "tags": EVENT + 'type Config struct { Topic string `env:"TOPIC" envDefault:"t"` }\nfunc f(c Config) { bus.Publish(c.Topic, E{}) }',
    "viper": EVENT + 'func init() { viper.SetDefault("k.topic", "t") }\nfunc f() { bus.Publish(viper.GetString("k.topic"), E{}) }',
    "sarama": EVENT + """func f(p sarama.AsyncProducer) {
        b, _ := json.Marshal(&E{})
        p.Input() <- &sarama.ProducerMessage{Topic: "t", Value: sarama.ByteEncoder(b)} }""",
    "confluent": EVENT + """func f(p *confluent.Producer) {
        topic := "t"
        b, _ := json.Marshal(E{})
        p.Produce(&confluent.Message{TopicPartition: confluent.TopicPartition{Topic: &topic}, Value: b}, nil) }""",
    "behind an interface": EVENT + """type Sender interface { Send(ctx context.Context, v any) error }
        type sender struct{ w *kafka.Writer }
        func NewSender(topic string) *sender { return &sender{w: &kafka.Writer{Topic: topic}} }
        func (s *sender) Send(ctx context.Context, v any) error {
        b, _ := json.Marshal(v)
        return s.w.WriteMessages(ctx, kafka.Message{Value: b}) }
        type Orders struct{ out Sender }
        func (o *Orders) Place(ctx context.Context) { o.out.Send(ctx, E{}) }
        func main() { run(NewSender("t")) }""",
    "outbox": EVENT + """func f(ctx context.Context, tx *sql.Tx) {
        b, _ := json.Marshal(E{})
        tx.ExecContext(ctx, `INSERT INTO outbox (topic, payload) VALUES ('t', $1)`, b) }""",
    "gorm outbox": EVENT + """type OutboxEvent struct {\ngorm.Model\nTopic string\nPayload []byte\n}
        func put(tx *gorm.DB, topic string, v any) {
        b, _ := json.Marshal(v)
        tx.Create(&OutboxEvent{Topic: topic, Payload: b}) }
        func f(tx *gorm.DB) { put(tx, "t", E{}) }""",
}  # fmt: skip


@pytest.mark.parametrize("name", PRODUCERS)
def test_the_keys_of_an_event(repo, name):
    assert sent(project(repo, PRODUCERS[name])) == {"kafka:t": {"a", "b"}}


TYPES = """type Line struct { C string `json:"c"` }
type E struct {\nA string `json:"a"`\nB []Line `json:"b"`\nUnused string `json:"d"`\n}
func use(e *E) {\nsave(e.A)\nfor _, line := range e.B { save(line.C) }\n}
"""
READER = 'r := kafka.NewReader(kafka.ReaderConfig{GroupTopics: []string{"t"}})\nm, _ := r.FetchMessage(ctx)\n'
CONSUMERS = {
    "generic": "func decode[T any](b []byte) (T, error) {\nvar v T\nerr := json.Unmarshal(b, &v)\nreturn v, err }\n"
    f"func f() {{ {READER}e, _ := decode[E](m.Value)\nsave(e.A, e.B[0].C) }}",
    "map": f'func f() {{ {READER}var e map[string]any\njson.Unmarshal(m.Value, &e)\nsave(e["a"], e["b"].(map[string]any)["c"]) }}',
    "envelope": 'type Envelope struct {\nA string `json:"a"`\nRest json.RawMessage `json:"b"`\n}\n'
    f"func f() {{ {READER}e := new(Envelope)\njson.Unmarshal(m.Value, e)\nvar l Line\njson.Unmarshal(e.Rest, &l)\nsave(e.A, l.C) }}",
    "sarama group": """type handler struct{}
        func (handler) ConsumeClaim(s sarama.ConsumerGroupSession, claim sarama.ConsumerGroupClaim) error {
        for m := range claim.Messages() {\nvar e E\njson.Unmarshal(m.Value, &e)\nuse(&e)\ns.MarkMessage(m, "") }
        return nil }
        func f(g sarama.ConsumerGroup) { g.Consume(ctx, []string{"t"}, handler{}) }""",
    "confluent": """func f() {\nc, _ := confluent.NewConsumer(nil)\nc.SubscribeTopics([]string{"t"}, nil)
        switch m := c.Poll(100).(type) {\ncase *confluent.Message:\nvar e E\njson.Unmarshal(m.Value, &e)\nuse(&e) } }""",
    "field and interface": """type Store interface { Keep(e *E) }
        type store struct{}
        func (store) Keep(e *E) { use(e) }
        type Consumer struct {\nreader *kafka.Reader\nstore Store\n}
        func NewConsumer(topic string) *Consumer { return &Consumer{reader: kafka.NewReader(kafka.ReaderConfig{Topic: topic})} }
        func (c *Consumer) Run() {\nm, _ := c.reader.ReadMessage(ctx)\nvar e E\njson.Unmarshal(m.Value, &e)\nc.store.Keep(&e) }
        func main() { go NewConsumer("t").Run() }""",
}  # fmt: skip


@pytest.mark.parametrize("name", CONSUMERS)
def test_the_keys_that_a_consumer_reads(repo, name):
    assert reads(project(repo, CONSUMERS[name], types=TYPES)) - {"t.b"} == {"t.a", "t.b.c"}


def test_a_field_without_a_tag_takes_its_key_in_any_case(repo):
    code = f"type E struct{{ Amount int }}\nfunc f() {{ {READER}var e E\njson.Unmarshal(m.Value, &e)\nsave(e.Amount) }}"
    project(repo, code, other='func g() { bus.Publish("t", map[string]int{"amount": 1}) }').commit()
    assert repo.edit("other.go", '"amount"', '"Amount"').verdict() == []
    assert repo.edit("other.go", '"Amount"', '"total"').verdict()[0].startswith("error field-removed t.amount")


def test_a_message_on_a_channel_is_a_blind_spot(repo):
    (spot,) = project(repo, f"func f(out chan []byte) {{ {READER}out <- m.Value }}").scan()["blind_spots"]
    assert "channel" in spot["reason"]


GENERATED = """// Code generated by protoc-gen-go. DO NOT EDIT.
package gen
type Placed struct {
    state protoimpl.MessageState
    OrderId string `protobuf:"bytes,1,opt,name=order_id,json=orderId,proto3"`
    Total *Money `protobuf:"bytes,2,opt,name=total,proto3"`
}
type Money struct { WholeUnits int64 `protobuf:"varint,1,opt,name=whole_units,json=wholeUnits,proto3"` }
"""


@pytest.mark.parametrize("files", [{"gen/placed.pb.go": GENERATED}, {}], ids=["committed", "not committed"])
def test_protobuf_goes_by_the_schemas_names(repo, files):
    code = f"""func f() {{ {READER}var e pb.Placed\nproto.Unmarshal(m.Value, &e)
        b, _ := proto.Marshal(&pb.Placed{{OrderId: e.GetOrderId(), Total: &pb.Money{{WholeUnits: e.Total.GetWholeUnits()}}}})
        (&kafka.Writer{{Topic: "u"}}).WriteMessages(ctx, kafka.Message{{Value: b}}) }}"""
    edges = project(repo, code).write({"placed.proto": PROTO, **files}).edges()
    assert edges == {"t.order_id > u.order_id", "t.total.whole_units > u.total.whole_units"}


DDL = {"schema.sql": "create table users (id int, email_address text, name text);"}
ROW = 'type U struct {\nID int `db:"id"`\nEmail string `db:"email_address"`\nName string\n}\n'
QUERIES = {
    "scan": 'var e string\ndb.QueryRowContext(ctx, "select email_address from users where id = $1", 1).Scan(&e)',
    "prepared": 'stmt, _ := db.Prepare("select email_address from users where id = ?")\nrows, _ := stmt.Query(1)\nvar e string\nrows.Scan(&e)',
    "sqlx": 'var us []U\nx.Select(&us, `select * from users where id = $1`, 1)\ne := us[0].Email',
    "pgx": 'rows, _ := conn.Query(ctx, "select * from users where id = @id", pgx.NamedArgs{"id": 1})\n'
    "u, _ := pgx.CollectOneRow(rows, pgx.RowToStructByName[U])\ne := u.Email",
    "built": 'q := fmt.Sprintf("select %s from users", "email_address")\nq += " where id = $1"\nvar e string\ndb.QueryRow(q, 1).Scan(&e)',
}  # fmt: skip


@pytest.mark.parametrize("name", QUERIES)
def test_a_column_flows_from_a_query_to_an_event(repo, name):
    code = f'{ROW}func f(db *sql.DB, x *sqlx.DB, conn *pgx.Conn) {{\n{QUERIES[name]}\nbus.Publish("t", map[string]any{{"to": e}}) }}'
    project(repo, code).write(DDL)
    assert (reads(repo), repo.edges()) == ({"users.id", "users.email_address"}, {"users.email_address > t.to"})


def test_the_values_of_a_prepared_statement_are_no_sql(repo):
    code = "type Q struct{ One *sqlx.Stmt }\nfunc f(q *Q, name string) { q.One.Exec(name) }\nfunc g(q *Q) { f(q, os.Args[1]) }"
    assert project(repo, code).scan()["blind_spots"] == []


MODELS = """type Address struct{ City string }
type Company struct {\ngorm.Model\nAPIKey string\n}
type Person struct {
    ID uint
    Email string `gorm:"column:email_address;not null"`
    Home Address `gorm:"embedded;embeddedPrefix:home_"`
    CompanyID *uint
    Company Company
    Clubs []Company `gorm:"many2many:memberships"`
    Scratch string `gorm:"-"`
}
"""


def test_gorm_names_tables_and_columns_by_convention(repo):
    assert project(repo, MODELS).fields() == {
        "public.companies": ["id", "created_at", "updated_at", "deleted_at", "api_key"],
        "public.people": ["id", "email_address", "home_city", "company_id"],
        "public.memberships": ["person_id", "company_id"],
    }


def test_gorm_queries_and_saves(repo):
    code = f"""type Note struct {{\nID uint\nBody string `json:"text"`\n}}
        func f(db *gorm.DB) {{\nvar people []Person\ndb.Where("company_id = ? AND lower(home_city) IN ?", 1).Find(&people)
        for _, p := range people {{ save(p.Email, p.Company.APIKey) }} }}
        func g(db *gorm.DB) {{ {READER}var n Note\njson.Unmarshal(m.Value, &n)\ndb.WithContext(ctx).Create(&n) }}"""
    project(repo, code, models=MODELS)
    assert {"people.company_id", "people.home_city", "people.email_address", "companies.api_key"} <= reads(repo)
    assert "t.text > notes.body" in repo.edges()


def test_goose_migrations_and_sqlc_models(repo):
    repo.write({
        "a/go.mod": "module a",
        "a/migrations/001_start.go": """package migrations
            import "github.com/pressly/goose/v3"
            func init() { goose.AddMigrationContext(up, down) }
            func up(ctx context.Context, tx *sql.Tx) error {\n_, err := tx.ExecContext(ctx, `create table things (a int)`)\nreturn err }
            func down(ctx context.Context, tx *sql.Tx) error {\n_, err := tx.Exec(`drop table things`)\nreturn err }""",
        "b/go.mod": "module b",
        "b/db/models.go": "// Code generated by sqlc. DO NOT EDIT.\npackage db\ntype Entry struct{ AccountID int64 }",
    })  # fmt: skip
    assert repo.fields() == {"public.things": ["a"], "public.entries": ["account_id"]}


def test_goose_runs_go_and_sql_in_one_order(repo):
    def step(sql):
        return f"""package migrations
            import "github.com/pressly/goose/v3"
            func init() {{ goose.AddMigrationContext(up, nil) }}
            func up(ctx context.Context, tx *sql.Tx) error {{\n_, err := tx.Exec(`{sql}`)\nreturn err }}"""

    repo.commit({
        "go.mod": "module a",
        "migrations/001_start.go": step("create table things (a int)"),
        "migrations/002_more.sql": "-- +goose Up\nalter table things add column b int;",
        "migrations/003_again.go": step("alter table things rename column b to c"),
        "report.sql": "select a, c from things",
    })  # fmt: skip
    assert repo.fields()["public.things"] == ["a", "c"]
    repo.write({"migrations/004_last.sql": "-- +goose Up\nalter table things rename column a to z;"})
    assert repo.verdict() == ["error field-removed public.things.a at migrations/004_last.sql:2 <- report report.sql:1"]
