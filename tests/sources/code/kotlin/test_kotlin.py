"""Kotlin's idioms, each by the tables, reads and writes that it gives."""

import pytest

from support import reads, sent

HEAD = """package shop
import jakarta.persistence.*
import org.jetbrains.exposed.sql.*
import org.springframework.kafka.core.KafkaTemplate
"""


def project(repo, members="", types="", **java):
    app = f"class App(val kafka: KafkaTemplate<String, Any>, val mapper: ObjectMapper, val orders: OrderRepository) {{\n{members}\n}}"
    repo.write({f"src/main/java/shop/{name}.java": f"package shop;\n{text}" for name, text in java.items()})
    return repo.write({"src/main/kotlin/shop/App.kt": HEAD + app, "src/main/kotlin/shop/Types.kt": HEAD + types})


def tables(repo):
    graph = repo.scan()
    assert graph["blind_spots"] == []
    found = (one for one in graph["assets"] if one["kind"] == "table")
    return {one["name"].removeprefix("public."): " ".join(sorted(f["name"] for f in one["fields"])) for one in found}


MODELS = {
    "jpa": ("""@MappedSuperclass abstract class Base(@Id val id: Long = 0)
        @Entity @Table(name = "t", indexes = [Index(columnList = "c")])
        class Order(@field:Column(name = "c") var note: String, plain: Int, @ManyToOne val parentOrder: Order?) : Base() {
            lateinit var placedAt: Instant
            @Transient var cached = 0
            val computed: Int get() = 1
            val later by lazy { 1 }
            @Embedded @AttributeOverride(name = "city", column = Column(name = "home")) var address = Address()
            companion object { const val N = 1 }
        }
        @Embeddable data class Address(val city: String = "")""", {"t": "c home id parent_order_id placed_at"}),
    "exposed": ("""abstract class Stamped(name: String) : LongIdTable(name) { val at = timestamp("Placed_At").nullable() }
        object Orders : Stamped("orders") {
            val buyer = reference("buyer_id", BuyersTable).index()
            val byBuyer = uniqueIndex("i", buyer)
            override val primaryKey = PrimaryKey(id)
        }
        object BuyersTable : IntIdTable(columnName = "key") { init { varchar(name = "email", 9) } }""",
        {"orders": "buyer_id id placed_at", "buyers": "email key"}),
}  # fmt: skip


@pytest.mark.parametrize("name", MODELS)
def test_the_tables_of_a_model(repo, name):
    assert tables(project(repo, types=MODELS[name][0])) == MODELS[name][1]


def test_a_column_that_code_names_is_a_blind_spot(repo):
    (spot,) = project(repo, types='object Orders : Table("orders") { val a = text(pick()) }').scan()["blind_spots"]
    assert "`orders`" in spot["reason"]


JPA = """@Entity @Table(name = "orders") data class Order(@Id val id: Long, var note: String)
interface OrderRepository : JpaRepository<Order, Long>
"""
EXPOSED = 'object Orders : IntIdTable("orders") { val note = text("note") }\n'
READERS = {
    "property": ("fun f(o: Order?) = o?.note!!.length", JPA),
    "negated": ("fun f(o: Order) { if (!o.note.startsWith(x)) g() }", JPA),
    "template": ('fun f(o: Order) = o.run { "a $note b" }', JPA),
    "lambda": ("fun f() = orders.findAll().filter { it != null }.groupBy { 1 }.mapValues { (_, all) -> all.first().note }", JPA),
    "inferred": ("fun one() = orders.findByIdOrNull(1) ?: throw Missing()\nfun f(o: Order) = one().let { log { it.note } }", JPA),
    "extension": ("", JPA + "fun Order.short() = note.take(3)"),
    "reference": ("fun f() = sortedBy(Order::note)", JPA),
    "smart cast": ("fun f(x: Any) = when (x) {\n is Order -> x.note\n else -> null\n}", JPA),
    "builder": ("fun order(fill: Order.() -> Unit) {}\nfun f(o: Order) { order { println(note) } }", JPA),
    "generic": ("fun <T> twice(x: T, block: () -> Unit): T = x\nfun f(o: Order) = twice(o) { }.note", JPA),
    "derived query": ("", JPA.rstrip() + " { fun findByNote(note: String): Order? }"),
    "jpql": ("", JPA.rstrip() + ' {\n@Query(value = """select o from Order o\n where o.note = :n""") fun noted(n: String): List<Order>\n}'),
    "entity name": ("", JPA.replace("@Entity", '@Entity(name = "sale")').rstrip() + ' {\n@Query("select s from sale s where s.note = :n") fun noted(n: String): List<Order>\n}'),
    "index": ("", JPA.replace('"orders"', '"orders", indexes = [Index(columnList = "note desc")]')),
    "unique": ("", JPA.replace('"orders"', '"orders", uniqueConstraints = [UniqueConstraint(columnNames = ["note"])]')),
    "column": ("fun f() = transaction { Orders.selectAll().map { it[Orders.note] } }", EXPOSED),
    "condition": ('fun f() = Orders.deleteWhere { note eq "" }', EXPOSED),
    "dao": ("", EXPOSED + "class Order(id: EntityID<Int>) : IntEntity(id) {\n var remark by Orders.note\n}"),
    "sql": ('fun f() = transaction { exec("""\n|select note\n|from orders""".trimMargin()) }', EXPOSED),
}  # fmt: skip


@pytest.mark.parametrize("name", READERS)
def test_a_reader(repo, name):
    assert reads(project(repo, *READERS[name])) == {"orders.note"}


def test_java_reads_a_kotlin_entity(repo):
    assert reads(project(repo, "", JPA, Report="class Report { Object f(Order o) { return o.getNote(); } }")) == {
        "orders.note"
    }


def test_kotlin_reads_a_java_entity(repo):
    entity = 'import jakarta.persistence.*;\n@Entity @Table(name = "orders") class Order { @Id Long id; private String note; }'
    assert reads(project(repo, "fun f(o: Order) = with(o) { note }", Order=entity)) == {"orders.note"}


def test_a_syntax_error_loses_only_its_statement(repo):
    graph = project(repo, "fun f(o: Order) {\nval x = = 1\nprintln(o.note)\n}", JPA).scan()
    assert [spot["at"]["line"] for spot in graph["blind_spots"]] == [7]
    assert any(edge["source"]["field"] == "note" for edge in graph["edges"])


E = 'data class E(@JsonProperty("user_id") val user: Int, @JsonIgnore val c: Int = 0) { val b get() = 1 }\n'
E += '@Serializable class S(@SerialName("user_id") val user: Int, val b: Int?, @Transient val c: Int = 0) { val d get() = 1 }\n'
E += 'const val TOPIC = "t"\nobject Topics { const val T = "t" }\n'
SEND = 'fun send(k: KafkaTemplate<String, Any>, e: Any) = k.send("t", e)'
PRODUCERS = {
    "object": "fun f() { kafka.send(TOPIC, E(user = 1).copy(c = 2)) }",
    "jackson": "fun f(e: E) = kafka.send(Topics.T, mapper.writeValueAsString(e))",
    "kotlinx": 'fun f(s: S) = kafka.send("t", Json.encodeToString(S.serializer(), s))',
    "map": 'fun f() = kafka.send("t", mutableMapOf("user_id" to 1).apply { put("b", 2) })',
    "setting": '@Value("\\${missing:t}") lateinit var topic: String\nfun f(e: E) = kafka.send(topic, e)',
}


@pytest.mark.parametrize("name", PRODUCERS)
def test_a_producer(repo, name):
    assert sent(project(repo, PRODUCERS[name], E)) == {"kafka:t": {"user_id", "b"}}


def test_a_function_in_no_class_sends_for_its_callers(repo):
    assert sent(project(repo, "fun f(e: E) = send(kafka, e)", E + SEND)) == {"kafka:t": {"user_id", "b"}}


def test_java_sends_through_kotlin(repo):
    project(repo, "", E + SEND, Job="class Job { void f(KafkaTemplate k, E e) { TypesKt.send(k, e); } }")
    assert sent(repo) == {"kafka:t": {"user_id", "b"}}


LISTENS = '@KafkaListener(topics = ["t"])\n'
CONSUMERS = {
    "typed": LISTENS + "fun on(e: E) { println(e.user) }",
    "jackson": LISTENS + "fun on(body: String) { println(mapper.readValue<E>(body).user) }",
    "required": LISTENS + "fun on(record: ConsumerRecord<String, String>) { Json.decodeFromString<S>(record.value()) }",
    "tree": LISTENS + 'fun on(body: String) { println(mapper.readTree(body)["user_id"].asInt()) }',
    "kotlinx tree": LISTENS
    + 'fun on(body: String) { println(Json.parseToJsonElement(body).jsonObject["user_id"]?.jsonPrimitive?.int) }',
}


@pytest.mark.parametrize("name", CONSUMERS)
def test_a_consumer(repo, name):
    assert reads(project(repo, CONSUMERS[name], E)) == {"t.user_id"}


def test_a_message_is_followed_into_an_exposed_table(repo):
    project(repo, LISTENS + "fun on(e: E) { transaction { Orders.insert { it[note] = e.user } } }", EXPOSED + E)
    assert "t.user_id > orders.note" in repo.edges()


@pytest.mark.parametrize(
    "call, keys",
    [
        (
            'a.enqueue(TrackMessage.builder("Order Placed").userId("u").properties(mapOf("total" to 1)))',
            {"user_id", "total"},
        ),
        ('a.track("Order Placed", buildJsonObject { put("total", 1) })', {"total"}),
    ],
)
def test_segment(repo, call, keys):
    repo.write({"A.kt": f"import com.segment.analytics.Analytics\nfun f(a: Analytics) = {call}"})
    assert sent(repo) == {"segment:order_placed": keys}


def test_a_renamed_member_of_an_embedded_class(repo):
    types = """@Embeddable data class Commit(@Column(name = "commit_hash") val hash: String)
        @Entity class Run(@Id val id: Long, @Embedded val commit: Commit) {
            val hash get() = commit.hash
        }"""
    project(repo, "fun f(run: Run) = run.hash", types).commit()
    repo.edit("src/main/kotlin/shop/Types.kt", 'hash") val hash', 'digest") val digest')
    (finding,) = repo.check()["findings"]
    assert [(one["at"]["path"][-8:], one["at"]["line"]) for one in finding["readers"]] == [("Types.kt", 7)]


@pytest.mark.parametrize(
    "code",
    [
        'fun f(@Value($$"${a.b:#{null}}") path: String?, run: Run) = run.hash',
        "fun f(run: Run, x: Any) = when (x) {\n is String if x.isEmpty() -> run.hash\n else -> null }",
    ],
)
def test_syntax_that_is_newer_than_the_grammar(repo, code):
    project(repo, code, "@Entity class Run(@Id val id: Long, val hash: String)")
    graph = repo.scan()
    assert (graph["blind_spots"], {one["source"]["field"] for one in graph["edges"]} >= {"hash"}) == ([], True)
