"""The values that C# and Kotlin store or send for an enum, and the readers that rely on them."""

import pytest

EF = """using Microsoft.EntityFrameworkCore; using Npgsql;
%s
public class Order { public int Id { get; set; } %s public State State { get; set; } }
public class Db : DbContext { public DbSet<Order> Orders { get; set; }
    protected override void OnModelCreating(ModelBuilder b) { b.Entity<Order>().Property(o => o.State)%s; } }
"""
PLAIN = "public enum State { Open, Paid, Void }"
SNAPSHOT = """[DbContext(typeof(Db))] class DbModelSnapshot : ModelSnapshot { protected override void BuildModel(ModelBuilder m) {
    m.Entity("Shop.Order", b => { b.Property<int>("Id"); b.Property<string>("State"); b.ToTable("Orders"); }); } }"""
JPA = """import jakarta.persistence.*
enum class State { Open, @JsonProperty("paid") Paid, Void }
@Entity @Table(name = "orders") class Order(@Id val id: Long, %s val state: State)
"""
EXPOSED = """import org.jetbrains.exposed.sql.*
enum class State { Open, Paid, Void }
object Orders : Table("orders") { val state = %s }
"""
NAMED = "@Enumerated(EnumType.STRING)"
RENAME, REMOVE = ("Paid", "Settled"), (", Void", "")


def broken(repo, path, code, value, edit):
    table, column = ('"Orders"', '"State"') if path.endswith(".cs") else ("orders", "state")
    repo.commit({path: code, "report.sql": f"select count(*) from {table} where {column} = {value}"})
    return [one["rule"] for one in repo.edit(path, *edit).check()["findings"]]


@pytest.mark.parametrize(
    "path, code, value, edit",
    [
        ("A.cs", EF % (PLAIN, "", ".HasConversion<string>()"), "'Paid'", RENAME),
        ("A.cs", EF % (PLAIN, "", ".HasConversion(new EnumToStringConverter<State>())"), "'Void'", REMOVE),
        ("A.cs", EF % (PLAIN, "", ".HasConversion(v => v.ToString(), v => Enum.Parse<State>(v))"), "'Paid'", RENAME),
        ("A.cs", EF % (PLAIN, '[Column(TypeName = "varchar(9)")]', ""), "'Paid'", RENAME),
        ("A.cs", EF % (PLAIN, "", ""), "2", REMOVE),
        ("A.cs", EF % ("public enum State { Open = 10, Paid, Void = 30 }", "", ""), "11", ("10", "20")),
        ("A.kt", JPA % NAMED, "'Paid'", RENAME),
        ("A.kt", JPA % "", "2", REMOVE),
        ("A.kt", EXPOSED % 'enumerationByName("state", 9, State::class)', "'Paid'", RENAME),
        ("A.kt", EXPOSED % 'enumerationByName<State>("state", 9)', "'Void'", REMOVE),
        ("A.kt", EXPOSED % 'enumeration<State>("state")', "2", REMOVE),
    ],
)
def test_a_stored_value_that_goes_breaks_its_reader(repo, path, code, value, edit):
    assert broken(repo, path, code, value, edit) == ["value-removed"]


@pytest.mark.parametrize(
    "path, code, value, edit",
    [
        ("A.cs", EF % (PLAIN, "", ""), "1", RENAME),
        ("A.cs", EF % (PLAIN, "", ".HasConversion<string>()"), "'Open'", RENAME),
        ("A.cs", EF % (PLAIN, "", ".HasConversion(v => Code(v), v => Parse(v))"), "'Paid'", RENAME),
        ("A.cs", EF % ("[Flags] public enum State { Open = 1, Paid = 2, Void = 3 }", "", ""), "3", (", Void = 3", "")),
        ("A.kt", JPA % "", "1", RENAME),
        ("A.kt", JPA % NAMED, "'Paid'", ('"paid"', '"settled"')),
        ("A.kt", JPA % "@Convert(converter = Codes::class)", "2", REMOVE),
    ],
)
def test_what_leaves_the_stored_value_passes(repo, path, code, value, edit):
    assert broken(repo, path, code, value, edit) == []


def test_a_conversion_that_only_the_snapshot_shows(repo):
    repo.write({"Snapshot.cs": f"namespace Shop;\n{SNAPSHOT}"})
    code = (EF % (PLAIN, "", "")).replace("\n", "\nnamespace Shop;\n", 1)
    assert broken(repo, "A.cs", code, "'Paid'", RENAME) == ["value-removed"]


SENDS = {
    "app/A.cs": """using Confluent.Kafka; using System.Text.Json;
        [JsonConverter(typeof(JsonStringEnumConverter))] public enum State { Open, [JsonStringEnumMemberName("paid")] Paid }
        public record Placed(State state);
        class A(IProducer<string, string> p) {
            void F(Placed e) => p.Produce("t", new Message<string, string> { Value = JsonSerializer.Serialize(e) }); }""",
    "app/A.kt": """import org.springframework.kafka.core.KafkaTemplate
        enum class State { Open, @JsonProperty("paid") Paid }
        data class Placed(val state: State)
        class A(val k: KafkaTemplate<String, Any>) { fun f(e: Placed) = k.send("t", e) }""",
}
READS = """
import json
from kafka import KafkaConsumer
for message in KafkaConsumer("t"):
    if json.loads(message.value)["state"] == "paid":
        print()
"""


@pytest.mark.parametrize("path", SENDS)
def test_a_sent_value_goes_by_its_name_on_the_wire(repo, path):
    repo.commit({path: SENDS[path], "reader/pyproject.toml": "", "reader/read.py": READS})
    assert repo.edit(path, *RENAME).verdict() == []
    assert [one["rule"] for one in repo.edit(path, '"paid"', '"settled"').check()["findings"]] == ["value-removed"]
