"""TypeScript's idioms, each by the reads and writes that it gives."""

import pytest

from support import reads, sent

KAFKA = 'import { Kafka } from "kafkajs";\nconst kafka = new Kafka({ brokers: [] });\n'
SEND = (
    KAFKA
    + """
const producer = kafka.producer();
export const publish = (topic: string, event: unknown) =>
  producer.send({ topic, messages: [{ value: JSON.stringify(event) }] });
"""
)
USE = 'import { publish } from "./bus";\nimport { z } from "zod";\n'
PRODUCERS = {
    "spreads": 'const base = { a: 1 }; export function f(x) { publish("t", { ...base, ...(x && { b: x }) }); }',
    "mutation": 'export function f(x) { const e: any = { a: 1, c: 2 }; e["b"] = x; delete e.c; publish("t", e); }',
    "rest": 'export function f() { const { c, ...e } = { a: 1, b: 2, c: 3 }; publish("t", e); }',
    "assign": 'export function f(b) { publish("t", Object.assign({}, { a: 1 }, { b })); }',
    "interface": 'interface A { a: string } interface E extends A { b?: number } export function f(e: E) { publish("t", e); }',
    "omit": 'type E = { a: string; c: string }; export function f(e: Omit<E, "c"> & { b: number }) { publish("t", e); }',
    "class": 'class E { b = 1; constructor(readonly a: string) {} } export function f(x) { publish("t", new E(x)); }',
    "toJSON": 'class E { toJSON() { return { a: 1, b: 2 }; } } export function f() { publish("t", new E()); }',
    "enum": 'enum Topics { T = "t" } export function f() { publish(Topics.T, { a: 1, b: 2 }); }',
    "environment": 'const T = process.env.TOPIC ?? "t"; export function f() { publish(T, { a: 1, b: 2 }); }',
    "handler": 'app.post("/x", async (req, res) => { await publish("t", { a: req.body.a, b: 1 }); });',
    "closure": """
        export async function f(db) {
          let done = false;
          await db.retry(async () => { done = true; });
          if (done) publish("t", { a: 1, b: 2 });
        }""",
    "zod": """
        const Base = z.object({ a: z.string(), c: z.string(), d: z.number() });
        const E = Base.omit({ c: true }).merge(z.object({ e: z.string() })).extend({ b: z.number().int() }).pick({ a: true, b: true });
        export function f(input: unknown) { publish("t", E.parse(input)); }""",
    "zod type": """
        export const E = z.object({ a: z.string(), b: z.number() });
        export type E = z.infer<typeof E>;
        export function f(e: E) { publish("t", e); }""",
}  # fmt: skip


@pytest.mark.parametrize("name", PRODUCERS)
def test_the_keys_of_an_event(repo, name):
    repo.write({"package.json": "{}", "bus.ts": SEND, "use.ts": USE + PRODUCERS[name]})
    assert sent(repo) == {"kafka:t": {"a", "b"}}


CALL = '\npublish("t", { a: 1 });'
IMPORTS = {
    "alias": {"tsconfig.json": '{ // paths\n"extends": "./tsconfig.base", }', "use.ts": 'import { publish } from "@lib/bus";' + CALL,
              "tsconfig.base.json": '{"compilerOptions": {"baseUrl": ".", "paths": {"@lib/*": ["lib/src/*"]}}}'},
    "barrel": {"lib/src/index.ts": 'export * from "./bus.js";', "use.ts": 'import { publish } from "./lib/src";' + CALL},
    "renamed": {"lib/src/index.ts": 'export { publish as send } from "./bus";',
                "use.ts": 'import * as bus from "./lib/src";\nbus.send("t", { a: 1 });'},
    "default": {"lib/src/index.ts": 'import { publish } from "./bus"; export default { publish };',
                "use.ts": 'import bus from "./lib/src"; const { publish } = bus;' + CALL},
    "workspace": {"lib/package.json": '{"name": "@shop/lib", "exports": {"./bus": {"import": "./dist/bus.js"}}}',
                  "app/package.json": "{}", "app/use.ts": 'import { publish } from "@shop/lib/bus";' + CALL},
    "commonjs": {"lib/all.js": 'module.exports = { publish: require("./src/bus").publish };',
                 "use.js": 'const { publish } = require("./lib/all");' + CALL},
}  # fmt: skip


@pytest.mark.parametrize("name", IMPORTS)
def test_imports(repo, name):
    assert sent(repo.write({"lib/src/bus.ts": SEND, **IMPORTS[name]})) == {"kafka:t": {"a"}}


WRAPPERS = {
    "injected class": """
        import { Producer } from "kafkajs";
        class Bus { constructor(private producer: Producer, private topic: string) {}
          async send(e: object) { await this.producer.send({ topic: this.topic, messages: [{ value: JSON.stringify(e) }] }); } }
        export const bus = new Bus(make(), "t");
        export class Orders { constructor(private readonly bus: Bus) {} place() { this.bus.send({ a: 1 }); } }""",
    "factory": KAFKA + """
        function makeBus(producer = kafka.producer()) {
          return { async announce(topic, e) { await producer.sendBatch({ topicMessages: [{ topic, messages: [{ value: JSON.stringify(e) }] }] }); } };
        }
        const bus = makeBus();
        export function place() { bus.announce("t", { a: 1 }); }""",
    "nest": """
        import { ClientKafka } from "@nestjs/microservices";
        export class Orders { constructor(@Inject("K") private client: ClientKafka) {} place() { this.client.emit("t", { key: "k", value: { a: 1 } }); } }""",
    "outbox": """
        import { Pool } from "pg";
        export async function place(pool: Pool) {
          await pool.query("insert into outbox (id, topic, payload) values (gen_random_uuid(), $1, $2::jsonb)", ["t", JSON.stringify({ a: 1 })]);
        }""",
}  # fmt: skip


@pytest.mark.parametrize("name", WRAPPERS)
def test_wrappers(repo, name):
    assert sent(repo.write({"use.ts": WRAPPERS[name]})) == {"kafka:t": {"a"}}


def test_vendors(repo):
    repo.write({"use.ts": """
        import { SQSClient, SendMessageCommand } from "@aws-sdk/client-sqs";
        import AWS from "aws-sdk";
        import { Analytics } from "@segment/analytics-node";
        import * as amplitude from "@amplitude/analytics-browser";
        import posthog from "posthog-js";
        export async function f(id) {
          await new SQSClient({}).send(new SendMessageCommand({ QueueUrl: "https://x/1/jobs", MessageBody: JSON.stringify({ a: id }) }));
          await new AWS.SNS().publish({ TopicArn: "arn:aws:sns:x:1:news", Message: JSON.stringify({ b: id }) }).promise();
          new Analytics({}).track({ userId: id, event: "Order Placed", properties: { c: 1 } });
          amplitude.track("placed", { d: 1 });
          posthog.capture("placed", { e: 1 });
        }"""})  # fmt: skip
    assert sent(repo) == {
        "sqs:jobs": {"a"},
        "sns:news": {"b"},
        "segment:order_placed": {"user_id", "c"},
        "amplitude:events": {"event_type", "event_properties", "event_properties.d"},
        "posthog:events": {"event", "properties", "properties.e"},
    }


LISTEN = KAFKA + """import { z } from "zod";
export async function listen(topic: string, handle: (e: any) => void) {
  const consumer = kafka.consumer({ groupId: "g" });
  await consumer.subscribe({ topic });
  await consumer.run({ eachMessage: async ({ message }) => handle(JSON.parse(message.value?.toString() ?? "{}")) });
}
"""  # fmt: skip
CONSUMERS = {
    "destructured": 'listen("t", ({ a, b: { c: renamed } }) => save(a, renamed));',
    "interface": 'interface E { a: string; b: { c: string }; d: string }\nlisten("t", (e: E) => save(e.a, e.b?.c));',
    "list": 'listen("t", (e) => { save(e["a"]); for (const one of e.b) save(one.c, e.b.length); });',
    "mapped": 'listen("t", (e) => save(e.a, e.b.filter(Boolean).map((one) => one.c)));',
    "zod": """const E = z.object({ a: z.string(), b: z.array(z.object({ c: z.string() })), d: z.string().optional() });
        listen("t", (e) => { const r = E.safeParse(e); if (r.success) save(r.data.a); });""",
    "method": 'class H { on(e) { save(e.a, e.b.c); } start() { listen("t", this.on.bind(this)); } }',
}


@pytest.mark.parametrize("name", CONSUMERS)
def test_the_keys_that_a_consumer_reads(repo, name):
    assert reads(repo.write({"use.ts": LISTEN + CONSUMERS[name]})) - {"t.b"} == {"t.a", "t.b.c"}


def test_a_consumer_is_only_broken_by_the_events_that_it_reads(repo):
    events = 'publish("t", { type: "paid", id: 1 });\npublish("t", { type: "sent", id: 2 });'
    reader = 'listen("t", (e) => { switch (e.type) { case "paid": save(e.id); break; default: } });'
    repo.commit({"bus.ts": SEND, "use.ts": USE + events, "read.ts": LISTEN + reader})
    assert repo.edit("use.ts", "id: 2", "key: 2").verdict() == []
    assert [one.split()[:3] for one in repo.edit("use.ts", "id: 1", "key: 1").verdict()] == [
        ["error", "field-removed", "t.id"]
    ]


PRISMA = """
    model User {
      id    Int     @id @default(autoincrement())
      email String  @map("email_address") // mapped
      name  String?
      posts Post[]
      @@map("users")
    }
    model Post {
      id       Int    @id
      title    String @db.VarChar(80)
      tags     String[]
      authorId Int
      author   User   @relation(fields: [authorId], references: [id])
    }
    """
DRIZZLE = """
    import { pgTable, serial, text, integer } from "drizzle-orm/pg-core";
    const key = { id: serial("id").primaryKey() };
    export const users = pgTable("users", { ...key, email: text("email_address").notNull(), name: text() });
    export const posts = pgTable("Post", (t) => ({ ...key, title: t.varchar({ length: 80 }).notNull(), tags: t.text().array(), authorId: integer().notNull() }));
    """
TYPEORM = """
    import { Entity, Column, PrimaryGeneratedColumn, ManyToOne, OneToMany } from "typeorm";
    abstract class Base { @PrimaryGeneratedColumn() id: number; }
    @Entity("users") export class User extends Base {
      @Column({ name: "email_address" }) email: string;
      @Column({ nullable: true }) name?: string;
      @OneToMany(() => Post, (post) => post.author) posts: Post[];
      cached: string;
    }
    @Entity({ name: "Post" }) export class Post extends Base {
      @Column({ length: 80 }) title: string;
      @Column("text", { array: true, nullable: true }) tags: string[];
      @ManyToOne(() => User, { nullable: false }) author: User;
    }
    """
MODELS = {"prisma": {"schema.prisma": PRISMA}, "drizzle": {"schema.ts": DRIZZLE}, "typeorm": {"schema.ts": TYPEORM}}


@pytest.mark.parametrize("orm", MODELS)
def test_models(repo, orm):
    tables = {one["name"]: one["fields"] for one in repo.write(MODELS[orm]).scan()["assets"] if one["kind"] == "table"}
    assert {name: {one["name"]: one["nullable"] for one in fields} for name, fields in tables.items()} == {
        "public.users": {"id": False, "email_address": False, "name": True},
        "public.Post": {"id": False, "title": False, "tags": True, "authorId": False},
    }


QUERIES = [
    ("prisma", 'const u = await prisma.user.findFirst({ where: { OR: [{ posts: { some: { title: x } } }] } }); return u?.email;'),
    ("prisma", "return db.$transaction((tx) => tx.post.findMany({ select: { title: true, author: { select: { email: true } } } }));"),
    ("prisma", "const load = await latest(); load.title; return (await prisma.user.findMany()).map(({ email }) => email);"),
    ("prisma", 'return prisma.$queryRaw<{ e: string }[]>`select email_address, title from users, "Post" where title = ${x}`;'),
    ("drizzle", "const [u] = await db.select().from(users).innerJoin(posts, eq(posts.title, x)); return u.users.email;"),
    ("drizzle", "const u = await db.query.users.findFirst(); return db.select({ t: posts.title, e: u.email }).from(posts);"),
    ("drizzle", "return db.execute(sql`select email_address from ${users}, ${posts} where ${posts.title} = ${x}`);"),
    ("typeorm", "const u = await db.getRepository(User).findOne({ where: { posts: { title: x } } }); return u.email;"),
    ("typeorm", 'return db.getRepository(User).createQueryBuilder("u").leftJoin("u.posts", "p").where("p.title = :x and u.email = :x").getMany();'),
]  # fmt: skip


@pytest.mark.parametrize(("orm", "body"), QUERIES)
def test_queries(repo, orm, body):
    head = 'import { users, posts, User } from "./schema";\nimport { eq, sql } from "drizzle-orm";\n'
    helper = "const latest = () => prisma.post.findFirstOrThrow();\n" * ("latest" in body)
    repo.write({**MODELS[orm], "use.ts": f"{head}{helper}export async function f(prisma, db, x) {{ {body} }}"})
    assert reads(repo) == {"users.email_address", "Post.title"}


@pytest.mark.parametrize("orm", MODELS)
def test_a_migration_may_not_drop_what_an_orm_still_selects(repo, orm):
    ddl = """create table users (id serial primary key, email_address text not null, name text);
        create table "Post" (id serial primary key, title varchar(80) not null, tags text[], "authorId" int not null);"""
    repo.commit({**MODELS[orm], "migrations/001_start.sql": ddl})
    (found,) = repo.write({"migrations/002_drop.sql": "alter table users drop column name;"}).verdict()
    assert found.startswith("error field-removed public.users.name at migrations/002_drop.sql:1 <- schema")


def test_typeorm_migrations_are_replayed_without_their_way_down(repo):
    def migration(name, up):
        return f"""import {{ MigrationInterface, Table }} from "typeorm";
            export class {name} implements MigrationInterface {{
              async up(runner) {{ {up} }}
              async down(runner) {{ await runner.query("drop table things"); }} }}"""

    repo.write({
        "migrations/1-a.ts": migration("A", 'await runner.createTable(new Table({ name: "things", columns: [{ name: "a", type: "int" }] }));'),
        "migrations/2-b.ts": migration("B", 'await runner.query(`alter table things add b int`); await runner.renameColumn("things", "a", "c");'),
    })  # fmt: skip
    assert repo.fields() == {"public.things": ["c", "b"]}


def test_one_service_may_speak_to_two_databases(repo):
    repo.write({
        "db/postgres/001.sql": "create table hits (a int);",
        "db/clickhouse/schema.sql": "CREATE TABLE stats.hits (x Int32) ENGINE = Memory;\nALTER TABLE stats.hits RENAME COLUMN x TO b;",
        "use.ts": """
            import { createClient } from "@clickhouse/client";
            import pg from "pg";
            export const one = (id) => new pg.Pool().query({ text: "select a from hits where a > $1", values: [id] });
            export const two = (id) => createClient().query({ query: "select b from hits where b > {id:Int32}" });""",
    })  # fmt: skip
    sources = {(e["source"]["asset"], e["source"]["field"]) for e in repo.scan()["edges"] if e["source"]["field"]}
    assert sources == {("shop:public.hits", "a"), ("shop:stats.hits", "b")}


def test_a_syntax_error_loses_only_its_statement(repo):
    repo.write({"bus.ts": SEND, "use.ts": USE + 'function g() { let = = 1; }\npublish("t", { a: 1 });'})
    assert [spot["at"]["line"] for spot in repo.scan()["blind_spots"]] == [3]
    assert repo.fields()["t"] == ["a"]
