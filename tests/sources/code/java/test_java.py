"""Java's idioms, each by the reads and writes that it gives."""

import json

import pytest

from support import reads, sent

HEAD = """package shop;
import java.util.*;
import java.sql.*;
import jakarta.persistence.*;
import lombok.*;
import com.fasterxml.jackson.annotation.*;
import org.apache.kafka.clients.consumer.*;
import org.eclipse.microprofile.reactive.messaging.*;
import org.springframework.kafka.core.KafkaTemplate;
"""
RESOURCES = "src/main/resources"


def project(repo, members, types="", **files):
    fields = "KafkaTemplate<String, Object> kafka; ObjectMapper mapper; JdbcTemplate jdbc;"
    sources = {"App": f"public class App {{ {fields}\n{members}\n}}", "Types": types}
    repo.write({f"src/main/java/shop/{name}.java": HEAD + text for name, text in sources.items()})
    return repo.write(
        {"pom.xml": "", **{f"{RESOURCES}/{name.replace('_', '.')}": text for name, text in files.items()}}
    )


SEND = 'void f(E e) { kafka.send("t", e); }'
CLASSES = {
    "bean": 'class E { private String x; private int b; private int hidden; @JsonProperty("user_id") public String getX() { return x; } public int getB() { return b; } }',
    "strategy": "@JsonNaming(PropertyNamingStrategies.SnakeCaseStrategy.class) record E(String userId, int b, @JsonIgnore int c) {}",
    "lombok": '@Data class Base { @JsonProperty("user_id") String owner; static int N; }\n@Getter class E extends Base { boolean isB; transient int c; }',
    "computed": 'class E { private int n; public int getB() { return n * 2; } @JsonGetter("user_id") int owner() { return n + 1; } }',
    "getter of another field": "class E { public int user_id; private int count; public int getB() { return count; } }",
    "unwrapped": '@Value class Who { int user_id; }\n@JsonIgnoreProperties({"c"}) @Value class E { @JsonUnwrapped Who who; int b; int c; }',
    "type key": '@JsonTypeInfo(use = JsonTypeInfo.Id.NAME, property = "b") interface Event {}\nrecord E(int user_id) implements Event {}',
}  # fmt: skip


@pytest.mark.parametrize("name", CLASSES)
def test_the_names_that_jackson_writes(repo, name):
    assert sent(project(repo, SEND, CLASSES[name])) == {"kafka:t": {"user_id", "b"}}


def test_a_naming_strategy_in_the_properties(repo):
    project(
        repo,
        SEND,
        "record E(String userId) {}",
        application_properties="spring.jackson.property-naming-strategy=SNAKE_CASE",
    )
    assert sent(repo) == {"kafka:t": {"user_id"}}


PRODUCERS = {
    "map": 'void f() { Map<String, Object> m = new HashMap<>(Map.of("a", 1)); m.put("b", 2); kafka.send("t", "key", m); }',
    "tree": 'void f() { kafka.send("t", mapper.createObjectNode().put("a", 1).put("b", 2).toString()); }',
    "builder": '@Value("${app.topic}") String topic; void f() { kafka.send(topic, mapper.writeValueAsString(E.builder().a(1).build())); }',
    "default": 'final String topic; App(@Value("${missing:t}") String topic) { this.topic = topic; } void f(E e) { kafka.send(topic, e); }',
    "properties class": '@ConfigurationProperties("app") record Names(String topic) {} Names names; void f(E e) { kafka.send(names.topic(), e); }',
    "enum": 'enum Topic { ORDERS("t"); @Getter final String id; Topic(String id) { this.id = id; } } void f(E e) { kafka.send(Topic.ORDERS.getId(), e); }',
    "overloads": 'void out(Object o) { out("t", o); } void out(String topic, Object o) { kafka.send(topic, o); } void f() { out(new E(1, 2)); }',
    "plain client": 'static final String T = "t"; void f(Producer<String, String> p, E e) { p.send(new ProducerRecord<>(T, "k", new Gson().toJson(e))); }',
    "channel": '@Channel("out") Emitter<E> emitter; void f(E e) { emitter.send(e); }',
    "outgoing": '@Outgoing("out") E next() { return new E(1, 2); }',
    "interface": """interface Bus { void publish(Object o); } static class KafkaBus implements Bus { KafkaTemplate<String, Object> k;
        public void publish(Object o) { k.send("t", o); } } Bus bus; void f(E e) { bus.publish(e); }""",
    "jpa outbox": """@Entity @Data static class Outbox { @Id Long id; String topic; String payload; } EntityManager em;
        void f(E e) { Outbox row = new Outbox(); row.setTopic("t"); row.setPayload(mapper.writeValueAsString(e)); em.persist(row); }""",
}  # fmt: skip


@pytest.mark.parametrize("name", PRODUCERS)
def test_the_ways_to_send(repo, name):
    settings = "app:\n  topic: ${TOPIC:t}\nmp.messaging.outgoing.out.topic: t"
    project(
        repo, PRODUCERS[name], "@Data @Builder @AllArgsConstructor class E { int a; int b; }", application_yml=settings
    )
    assert sent(repo) == {"kafka:t": {"a", "b"}}


TYPES = """record Line(String c) {}
class E { private String first; private List<Line> b; private String unused;
  @JsonCreator E(@JsonProperty("a") String x, @JsonProperty("b") List<Line> b) { this.first = x; this.b = b; }
  String first() { return first; } List<Line> getB() { return b; } }
class Service { void use(E e) { save(e.first()); e.getB().stream().map(Line::c).toList(); } }
@Data class Envelope<T> { String a; T b; }
"""
LISTEN = '@KafkaListener(topics = {"t"}) '
CONSUMERS = {
    "typed": LISTEN + 'void on(@Header("h") String h, @Payload E e, Acknowledgment ack) { service.use(e); }',
    "batch": LISTEN + "void on(List<ConsumerRecord<String, E>> all) { all.stream().map(ConsumerRecord::value).forEach(service::use); }",
    "string": LISTEN + "void on(String text) { service.use(mapper.readValue(text, E.class)); }",
    "generic": LISTEN + "void on(String text) { var e = mapper.readValue(text, new TypeReference<Envelope<Line>>() {}); save(e.getA(), e.getB().c()); }",
    "tree": LISTEN + 'void on(byte[] data) { JsonNode n = mapper.readTree(data); save(n.path("a").asText(), n.at("/b/0/c")); }',
    "map": LISTEN + 'void on(Map<String, Object> m) { save(m.get("a"), ((Map<String, Object>) m.get("b")).get("c")); }',
    "quarkus": '@Incoming("t") void on(Message<E> m) { service.use(m.getPayload()); }',
    "plain client": """void f() { try (var c = new KafkaConsumer<String, E>(p)) { c.subscribe(List.of("t"));
        while (true) for (var r : c.poll(1)) service.use(r.value()); } }""",
    "streams": 'void f(StreamsBuilder b) { KStream<String, E> s = b.stream("t"); s.foreach((k, v) -> service.use(v)); }',
}  # fmt: skip


@pytest.mark.parametrize("name", CONSUMERS)
def test_the_keys_that_a_consumer_reads(repo, name):
    assert reads(project(repo, "Service service;\n" + CONSUMERS[name], TYPES)) - {"t.b"} == {"t.a", "t.b.c"}


def test_generated_classes_go_by_their_schemas_names(repo):
    avro = {"type": "record", "name": "Billed", "fields": [{"name": "order_ref", "type": "string"}]}
    code = (
        LISTEN
        + """void on(byte[] data) { Placed p = Placed.parseFrom(data);
        kafka.send("u", Billed.newBuilder().setOrderRef(p.getOrderId()).build()); }"""
    )
    project(repo, code, a_avsc=json.dumps(avro), a_proto='syntax = "proto3"; message Placed { string order_id = 1; }')
    assert (reads(repo), repo.edges()) == ({"t.order_id"}, {"t.order_id > u.order_ref"})


ENTITIES = """@MappedSuperclass abstract class Base { @Id @GeneratedValue Long id; }
@Embeddable class Address { String zipCode; }
@Entity @Getter class ShopOwner extends Base {
  @Column(name = "mail") String email; String lastName; @Transient String cached; static int count;
  @Embedded @AttributeOverride(name = "zipCode", column = @Column(name = "zip")) Address home;
  @OneToMany(mappedBy = "owner") List<Pet> pets; @ManyToMany Set<Pet> walked; }
@Entity @Table(name = "pets") @Getter class Pet extends Base { String nickName; @ManyToOne ShopOwner owner; }
"""


def test_jpa_names_as_spring_does(repo):
    assert project(repo, "", ENTITIES).fields() == {
        "public.shop_owner": ["id", "mail", "last_name", "zip"],
        "public.pets": ["id", "nick_name", "owner_id"],
        "public.shop_owner_walked": ["shop_owner_id", "walked_id"],
    }


QUERIES = {
    "derived": "interface Pets extends JpaRepository<Pet, Long> { List<Pet> findByOwnerEmailIgnoreCaseOrderByNickNameDesc(String e); }",
    "jpql": 'interface Pets extends CrudRepository<Pet, Long> { @Query("select p.nickName from Pet p join p.owner o where o.email = :e") List<String> f(); }',
    "native": 'interface Pets extends JpaRepository<Pet, Long> { @Query(value = "select nick_name, mail from pets, shop_owner where mail = ?1", nativeQuery = true) int f(); }',
    "getters": "interface Pets extends JpaRepository<Pet, Long> {} Pets pets; void f() { var p = pets.findById(1L).orElseThrow(); save(p.getNickName(), p.getOwner().getEmail()); }",
    "template": 'void f() { jdbc.query("select * from pets, shop_owner where mail = ?", (rs, n) -> rs.getString("nick_name"), "x"); }',
    "jdbc": 'void f(Connection c) { var s = c.prepareStatement("select * from pets, " + "shop_owner where mail = ?"); s.setString(1, "x"); s.executeQuery().getString("nick_name"); }',
}  # fmt: skip


@pytest.mark.parametrize("name", QUERIES)
def test_queries(repo, name):
    assert reads(project(repo, QUERIES[name], ENTITIES)) - {"pets.owner_id"} == {"pets.nick_name", "shop_owner.mail"}


def test_one_condition_adds_a_column_and_its_join(repo):
    code = """void f(boolean more) { String sql = "select o.id";
        if (more) sql += ", p.total";
        sql += " from orders o";
        if (more) sql += " join payments p on p.id = o.id";
        jdbc.queryForList(sql); }"""
    repo.commit({"schema.sql": "create table orders (id int);\ncreate table payments (id int, total int);"})
    assert project(repo, code).verdict() == []
    (found,) = repo.commit().edit("schema.sql", ", total int", "").verdict()
    assert found.startswith("error field-removed public.payments.total")


def test_a_message_flows_into_the_entity_that_is_saved(repo):
    code = f"""interface Pets extends JpaRepository<Pet, Long> {{}} Pets pets; record E(String name) {{}}
        {LISTEN} void on(E e) {{ if (pets.findById(1L) != null) return; var p = new Pet(); p.setNickName(e.name()); pets.save(p); }}"""
    assert project(repo, code, ENTITIES).edges() == {"t.name > pets.nick_name"}


CHANGELOGS = {
    f"{RESOURCES}/db/changelog/master.yaml": """
        databaseChangeLog:
          - include: {file: db/changelog/z-first.xml}
          - changeSet:
              id: 2
              changes:
                - renameColumn: {tableName: pets, oldColumnName: name, newColumnName: nick_name}
                - addColumn:
                    tableName: pets
                    columns:
                      - column: {name: age, type: int}
                - sqlFile: {path: more.sql, relativeToChangelogFile: true}
          - includeAll: {path: later, relativeToChangelogFile: true}
        """,
    f"{RESOURCES}/db/changelog/z-first.xml": """
        <databaseChangeLog xmlns="http://www.liquibase.org/xml/ns/dbchangelog">
          <changeSet id="1" author="a">
            <createTable tableName="PETS">
              <column name="id" type="bigint"><constraints primaryKey="true"/></column>
              <column name="name" type="varchar(20)"/>
            </createTable>
            <createIndex tableName="pets" indexName="i"><column name="name"/></createIndex>
            <rollback><dropTable tableName="pets"/></rollback>
          </changeSet>
          <changeSet id="m" author="a" dbms="mysql"><dropTable tableName="pets"/></changeSet>
        </databaseChangeLog>
        """,
    f"{RESOURCES}/db/changelog/more.sql": "alter table pets rename column age to years;",
    "report.sql": "select nick_name from pets;",
}


def test_liquibase_runs_in_the_order_of_its_includes(repo):
    repo.commit(CHANGELOGS)
    assert (repo.fields()["public.pets"], repo.scan()["blind_spots"]) == (["id", "nick_name", "years"], [])
    path = f"{RESOURCES}/db/changelog/later/drop.xml"
    drop = '<databaseChangeLog>\n<changeSet>\n<dropColumn tableName="pets" columnName="nick_name"/>\n</changeSet>\n</databaseChangeLog>'
    assert repo.write({path: drop}).verdict() == [
        f"error field-removed public.pets.nick_name at {path}:3 <- report report.sql:1"
    ]


@pytest.mark.parametrize(
    "text", ["<databaseChangeLog><changeSet>", '<!DOCTYPE a [<!ENTITY b "c">]><databaseChangeLog/>']
)
def test_a_changelog_that_cannot_be_read_is_a_blind_spot(repo, text):
    (spot,) = repo.write({"db/changelog.xml": text}).scan()["blind_spots"]
    assert spot["reason"].startswith("the changelog is not read")


@pytest.mark.parametrize(
    "use",
    [
        "Mapping m; void use(E e) { m.to(e); }",
        'void use(E e) { BeanUtils.copyProperties(e, new O(), "b"); e.getB(); }',
    ],
)
def test_properties_that_are_copied_by_name(repo, use):
    types = """import org.mapstruct.Mapper;
        @Data class E { int a; int b; int unused; }
        @Data class O { int a; int other; }
        @Mapper interface Mapping { @Mapping(source = "b", target = "other") O to(E e); }"""
    project(repo, use + '@KafkaListener(topics = "t") void on(E e) { use(e); }', types)
    assert reads(repo) == {"t.a", "t.b"}


@pytest.mark.parametrize("made", ["TopicBuilder.name(name).partitions(1).build()", "new NewTopic(name, 1, 1)"])
def test_a_topic_that_is_a_bean(repo, made):
    config = f'class C {{ @Value("${{t:orders}}") String name; @Bean NewTopic topic() {{ return {made}; }} }}'
    project(repo, 'NewTopic topic; void f() { kafka.send(topic.name(), Map.of("a", 1)); }', config)
    assert sent(repo) == {"kafka:orders": {"a"}}
