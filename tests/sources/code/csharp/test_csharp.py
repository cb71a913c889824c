"""C#'s idioms, each by the tables, reads and writes that it gives."""

import pytest

from support import reads, sent

HEAD = "using Confluent.Kafka; using Dapper; using Microsoft.EntityFrameworkCore; using Npgsql;\nnamespace Shop;\n"
MODEL = """public class Order { public int Id { get; set; } public string Note { get; set; } public decimal Total { get; set; }
    public int BuyerId { get; set; } public Buyer Buyer { get; set; } }
public class Buyer { public int Id { get; set; } public string Email { get; set; } public List<Order> Orders { get; } = []; }
public class Db : DbContext { public DbSet<Order> Orders => Set<Order>(); public DbSet<Buyer> Buyers { get; set; } }
"""


def project(repo, members="", types="", **files):
    app = f"public class App(Db db, IProducer<string, string> producer, IConfiguration config) {{\n{members}\n}}"
    return repo.write(
        {"App.cs": HEAD + app, "Types.cs": HEAD + types, **{k.replace("_", "."): v for k, v in files.items()}}
    )


def tables(repo):
    graph = repo.scan()
    assert graph["blind_spots"] == []
    found = (one for one in graph["assets"] if one["kind"] == "table")
    return {one["name"].removeprefix("public."): " ".join(sorted(f["name"] for f in one["fields"])) for one in found}


def context(body, more="public DbSet<A> Things { get; set; }"):
    return f"class Db : DbContext {{ {more} protected override void OnModelCreating(ModelBuilder b) {{ {body} }} }}"


A = "class A { public int Id { get; set; } public string UserName { get; set; } %s }\n"
MODELS = {
    "conventions": (A % "public int Twice => Id * 2; public int Fixed { get; } int Hidden { get; set; } public static int N { get; set; }" + context(""), {"Things": "Id UserName"}),
    "attributes": ('[Table("a", Schema = "s")] ' + A % '[Column("c")] public int B { get; set; } [NotMapped] public int D { get; set; }' + context(""), {"s.a": "Id UserName c"}),
    "fluent": (A % "private int _n;" + context('b.HasDefaultSchema("s"); b.Entity<A>(e => { e.ToTable("a"); e.Ignore(x => x.UserName); e.Property("_n").HasColumnName("n"); e.Property<int>("Shadow"); });'), {"s.a": "Id Shadow n"}),
    "configuration": (A % "" + 'class C : IEntityTypeConfiguration<A> { public void Configure(EntityTypeBuilder<A> e) => e.ToTable(nameof(A)).Named(); }\n'
                      'static class X { public static void Named(this EntityTypeBuilder<A> e) { e.Property(x => x.UserName).HasColumnName("who"); } }\n'
                      + context("b.ApplyConfigurationsFromAssembly(typeof(Db).Assembly);", ""), {"A": "Id who"}),
    "snake case": (A % "" + context("") + "class S { void F(DbContextOptionsBuilder o) => o.UseSnakeCaseNamingConvention(); }", {"things": "id user_name"}),
    "navigation": (A % "public B Other { get; set; }" + "class B { public int Id { get; set; } }" + context(""), {"Things": "Id OtherId UserName", "B": "Id"}),
    "owned": (A % "public B Home { get; set; } public B Json { get; set; }" + "class B { public string City { get; set; } }"
              + context("b.Entity<A>().OwnsOne(x => x.Home); b.Entity<A>().OwnsOne(x => x.Json, o => o.ToJson());"), {"Things": "Home_City Id Json UserName"}),
    "hierarchy": (A % "" + "class B : A { public int More { get; set; } }" + context("b.Entity<B>();"), {"Things": "Discriminator Id More UserName"}),
    "table for each type": (A % "" + '[Table("b")] class B : A { public int More { get; set; } }' + context("b.Entity<B>();"), {"Things": "Id UserName", "b": "Id More"}),
    "generic navigation": ("class L<T> { public int Id { get; set; } public int ToId { get; set; } public T To { get; set; } } class A : L<A> {}" + context(""), {"Things": "Id ToId"}),
    "identity": ('class R : IdentityUserRole<int> { public int N { get; set; } }' + context('b.Entity<IdentityUserRole<int>>().ToTable("r"); b.Entity<R>();', ""), {"r": "N RoleId UserId"}),
    "generic base": ("class E<T> { public T Id { get; set; } } class E : E<int> {} class A : E { public int N { get; set; } }" + context(""), {"Things": "Id N"}),
}  # fmt: skip


@pytest.mark.parametrize("name", MODELS)
def test_the_tables_of_a_context(repo, name):
    assert tables(project(repo, types=MODELS[name][0])) == MODELS[name][1]


def test_a_partial_class_has_the_columns_of_all_its_parts(repo):
    project(
        repo, types="partial " + A % "" + context(""), More_cs=HEAD + "partial class A { public int N { get; set; } }"
    )
    assert tables(repo) == {"Things": "Id N UserName"}


LOOP = "foreach (var e in b.Model.GetEntityTypes()) e.SetTableName(Prefixed(e.Name));"
SNAPSHOT = """[DbContext(typeof(Db))] partial class DbModelSnapshot : ModelSnapshot { protected override void BuildModel(ModelBuilder m) {
    m.Entity("Shop.A", b => { b.Property<int>("Id").HasColumnName("id"); b.Property<string>("UserName").HasColumnName("user_name"); b.ToTable("x_a", (string)null); });
    m.Entity("AB", b => { b.Property<int>("AId").HasColumnName("a_id"); b.ToTable("x_ab"); }); } }"""


def test_the_snapshot_tells_the_names_that_code_makes(repo):
    project(repo, types=A % "public int AddedSince { get; set; }" + context(LOOP), Snapshot_cs=HEAD + SNAPSHOT)
    assert tables(repo) == {"x_a": "added_since id user_name", "x_ab": "a_id"}


def test_without_a_snapshot_such_code_is_a_blind_spot(repo):
    (spot,) = project(repo, types=A % "" + context(LOOP)).scan()["blind_spots"]
    assert "no snapshot" in spot["reason"]


def migration(body):
    return (
        HEAD
        + f'class M : Migration {{ protected override void Up(MigrationBuilder m) {{ {body} }} protected override void Down(MigrationBuilder m) {{ m.DropTable("b"); }} }}'
    )


def test_migrations_are_replayed(repo):
    first = 'm.CreateTable(name: "a", columns: t => new { Id = t.Column<int>(nullable: false), X = t.Column<string>(name: "x y"), Z = t.Column<int>() });'
    second = """m.RenameTable(name: "a", newName: "b"); m.RenameColumn("x y", "b", "Y"); m.DropColumn(name: "Z", table: "b");
        if (m.IsNpgsql()) m.Sql("alter table b add column pg int"); else m.AddColumn<int>("Other", "b");
        foreach (var name in new[] { "P", "Q" }) m.AddColumn<int>(name, "b", nullable: true); m.CreateIndex("i", "b", "P");"""
    assert tables(repo.write({"Migrations/1_A.cs": migration(first), "Migrations/2_B.cs": migration(second)})) == {
        "b": "Id P Q Y pg"
    }


def test_deleting_the_migrations_to_squash_them_breaks_nothing(repo):
    types = "class U : IdentityUser { public int N { get; set; } } class Db : IdentityDbContext<U> { }"
    made = 'm.CreateTable("AspNetUsers", t => new { Email = t.Column<string>(), N = t.Column<int>() });'
    project(repo, "object F(U u) => u.Email + u.N;", types).commit({"Migrations/1_A.cs": migration(made)})
    (repo.root / "Migrations/1_A.cs").unlink()
    assert repo.check()["ok"] and {"Email", "N", "PasswordHash"} < {*repo.fields()["public.AspNetUsers"]}


@pytest.mark.parametrize(
    "body", ['m.Reshape("orders");', 'Tools.Reshape(m, "orders");', 'm.DropColumn(Pick(), table: "orders");']
)
def test_a_migration_that_cannot_be_followed_names_its_table(repo, body):
    (spot,) = repo.write({"Migrations/1_A.cs": migration(body)}).scan()["blind_spots"]
    assert "`orders`" in spot["reason"]


READERS = {
    "lambda": "object F() => db.Orders.Where(o => o.Note != null).ToListAsync();",
    "result": "async Task F() { var o = await db.Orders.AsNoTracking().FirstOrDefaultAsync().ConfigureAwait(false); Use(true && o?.Note != null); }",
    "navigation": "object F() => db.Buyers.Include(b => b.Orders).SelectMany(b => b.Orders).Select(o => new { o.Note });",
    "query": "object F() => from b in db.Buyers from o in b.Orders let all = o group all by 1 into g select g.Max(x => x.Note);",
    "pattern": "bool F(object o) => o is Order { Note: not null };",
    "by name": 'object F() => db.Orders.Where(o => EF.Property<string>(o, "Note") != null);',
    "dictionary": "void F() { var all = db.Orders.ToDictionary(o => 1); if (all.TryGetValue(1, out var one)) Use(one.Note); }",
    "tuple": "(int N, Order Row) G() => default; void F() { var (n, o) = G(); Use(o.Note); }",
    "generic repository": "interface IRepo<T> { Task<T> Find(Expression<Func<T, bool>> test); } interface IOrders : IRepo<Order> {} object F(IOrders r) => r.Find(x => x.Note == null);",
    "extension": "object F() => db.Set<Order>().Recent(3).First().Note; } static class X { public static IQueryable<T> Recent<T>(this IQueryable<T> q, int n) => q;",
    "extension block": "} static class X { extension(Order o) { public int F() => o.Note.Length; }",
    "indexer": "object this[Order o] => Texts[1, o.Note];",
    "users": "object F(UserManager<Order> m) => m.Users.Where(u => u.Note != null);",
    "factory": "async Task F(IDbContextFactory<Db> f) { await using var c = await f.CreateDbContextAsync(); c.Orders.ExecuteUpdate(s => s.SetProperty(o => o.Note, 1)); }",
    "else": "void F(Order o) {\n#if DEBUG\nUse(1);\n#else\nUse(o.Note);\n#endif\n}",
    "raw": 'object F(int n) => db.Orders.FromSqlRaw("select \\"Note\\" from \\"Orders\\" limit {0}", n);',
    "interpolated": 'object F(int n) => db.Database.ExecuteSqlAsync($"""delete from "Orders" where "Note" = {n}""");',
    "dapper": 'record Line(string Note); object F(IDbConnection c) => c.QueryAsync<Line>(@"select ""Note"" from ""Orders"" limit @n", new { n = 1 });',
    "command": 'void F(DbCommand c) { c.CommandText = "select \\"Note\\" from \\"Orders\\""; }',
}  # fmt: skip


@pytest.mark.parametrize("name", READERS)
def test_a_reader(repo, name):
    assert reads(project(repo, READERS[name], MODEL)) == {"Orders.Note"}


PAGES = {
    "View_cshtml": "@model Shop.Buyer\n@* @Model.Email *@ <a href='mailto:a@Model.Email'>\n@foreach (var o in Model.Orders) {\n<p>It's <b>@o.Note</b>.</p> }",
    "Form_cshtml": '@using Shop\n@model Order\n@if (Model is { } m) { <input asp-for="Note"> } else { @:None\n}',
    "Tip_razor": '@inject Shop.Order Row\n<ValidationMessage For="() => Row.Note" Title="Row" />',
    "Row_razor": '@using Shop\n<InputText @bind-Value="Row.Note" />\n@code { [Parameter] public Order Row { get; set; } }\n<hr>',
}


@pytest.mark.parametrize("name", PAGES)
def test_a_razor_page(repo, name):
    assert reads(project(repo, types=MODEL, **{name: PAGES[name]})) == {"Orders.Note"}


@pytest.mark.parametrize(
    "user",
    [
        'void F() => db.Orders.AddAsync(new() { Note = "" });',
        'void F(Buyer b) => b.Orders[0] = new() { Note = "" };',
        "class View { public string Note { get; set; } } void F() => CreateMap<Order, View>();",
    ],
)
def test_a_renamed_property_breaks_what_names_no_type(repo, user):
    project(repo, user, MODEL).commit().edit("Types.cs", "string Note", "string Remark")
    (finding,) = [one for one in repo.check()["findings"] if one["level"] == "error"]
    assert [one["at"]["path"] for one in finding["readers"]] == ["App.cs"]


def test_a_member_that_automapper_is_told_of_is_not_copied_by_name(repo):
    user = "class View { public string Note { get; set; } } void F() => CreateMap<Order, View>().ForMember(v => v.Note, o => o.MapFrom(x => x.Total));"
    assert reads(project(repo, user, MODEL)) == {"Orders.Total"}


def test_a_syntax_error_loses_only_its_statement(repo):
    graph = project(repo, "void F(Order o) {\nvar x = = 1;\nUse(o.Note); }", MODEL).scan()
    assert [spot["at"]["line"] for spot in graph["blind_spots"]] == [5]
    assert any(edge["source"]["field"] == "Note" for edge in graph["edges"])


def send(value):
    return f'void F(E e) => producer.ProduceAsync("t", new Message<string, string> {{ Key = "k", Value = {value} }});'


E = 'record E(int UserId, [property: JsonPropertyName("b")] int Other) { [JsonIgnore] public int C { get; set; } int D { get; set; } }'
SNAKE = "new() { PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower }"
PRODUCERS = {
    "plain": (send("JsonSerializer.Serialize(e)"), "UserId"),
    "web": (send("JsonSerializer.Serialize(e, new JsonSerializerOptions(JsonSerializerDefaults.Web))"), "userId"),
    "policy": (f"static readonly JsonSerializerOptions O = {SNAKE};" + send("JsonSerializer.Serialize(e, O)"), "user_id"),
    "anonymous": (f"readonly JsonSerializerOptions o = {SNAKE};" + send("JsonSerializer.Serialize(new { e.UserId, B = 1 }, o)"), "user_id"),
    "dictionary": (send('JsonConvert.SerializeObject(new Dictionary<string, object> { ["A"] = 1, { "b", 2 } })'), "A"),
    "typed": ('void F(IProducer<Null, E> p, E e) => p.Produce(config["Kafka:Topic"], new() { Value = e with { Other = 1 } });', "UserId"),
    "interface": ('interface IBus { Task Publish<T>(string topic, T e); } void F(IBus bus) => bus.Publish("t", new E(1, 2));\n'
                  "class Bus(IProducer<string, string> p) : IBus { public Task Publish<T>(string topic, T e) =>"
                  " p.ProduceAsync(topic, new Message<string, string> { Value = JsonSerializer.Serialize(e) }); }", "UserId"),
}  # fmt: skip


@pytest.mark.parametrize("name", PRODUCERS)
def test_a_producer(repo, name):
    project(repo, PRODUCERS[name][0], E, appsettings_json='{"Kafka": {"Topic": "t"}}')
    assert sent(repo) == {"kafka:t": {PRODUCERS[name][1], "b"}}


TAKE = 'void F() { using var c = new ConsumerBuilder<Ignore, string>(null).Build(); c.Subscribe("t"); var body = c.Consume().Message.Value; %s }'
CONSUMERS = {
    "class": TAKE % "Use(JsonSerializer.Deserialize<E>(body)!.Other > 1);",
    "document": TAKE % 'var n = JsonDocument.Parse(body).RootElement.GetProperty("b").GetInt32();',
    "node": TAKE % 'var n = JsonNode.Parse(body)?["b"];',
    "typed": 'void F(IConsumer<string, E> c) { c.Subscribe(new[] { "t" }); var n = c.Consume().Message.Value.Other; }',
}


@pytest.mark.parametrize("name", CONSUMERS)
def test_a_consumer(repo, name):
    assert reads(project(repo, CONSUMERS[name].replace("Use(", "var n = ("), E)) == {"t.b"}


@pytest.mark.parametrize(
    "call, keys",
    [
        ('Analytics.Client.Track(id, "Order Placed", new Properties { { "total", 1 } })', {"user_id", "total"}),
        ('analytics.Track("Order Placed", new JsonObject { ["total"] = 1 })', {"total"}),
    ],
)
def test_segment(repo, call, keys):
    repo.write({"A.cs": f"using Segment; class A {{ void F(Analytics analytics, string id) => {call}; }}"})
    assert sent(repo) == {"segment:order_placed": keys}
