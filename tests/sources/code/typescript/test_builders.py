"""Queries and migrations that are chains of calls: Knex and Kysely."""

import pytest

KNEX = {
    "package.json": "{}",
    "db.js": 'module.exports = require("knex")({ client: "pg" });',
    "tables.js": """
        exports.make = (knex) => knex.schema
          .createTable("users", (t) => { t.increments(); t.string("old", 20).notNullable(); t.timestamps(true, true); })
          .createTable("posts", (t) => { t.increments("id"); t.integer("user_id"); t.text("title"); });
    """,
    "migrations/1_first.js": 'exports.up = (knex) => require("../tables").make(knex);\nexports.down = (knex) => knex.schema.dropTable("users");',
}
KNEX_RENAME = 'export async function up(k) { await k.schema.alterTable("users", (t) => t.renameColumn("old", "new")); }'
KNEX_USES = {
    "select": 'db("users").select("id", "old as name")',
    "select before from": 'db.select(["u.old"]).from({ u: "users" })',
    "object": 'db("users").where({ old: x })',
    "nested": 'db("users").where((q) => q.whereNull("old"))',
    "joined later": 'db("posts").orderBy("old").join("users", "users.id", "posts.user_id")',
    "raw": 'db("users").whereRaw("lower(old) = ?", [x])',
    "row": '(await db("users").first()).old',
    "insert": 'db.transaction((trx) => trx("users").insert([{ old: x }]))',
    "through a wrapper": "find({ old: x })",
}
KNEX_NO_USES = {
    "alias": 'db("posts").select("title as old").orderBy("old")',
    "value": 'db("users").where("id", "old")',
    "common table": 'db.with("users", db("posts").select("title as old")).select("old").from("users")',
    "star": 'db("users").select("*")',
}


def broken(repo):
    return [line.split(" at ")[0] for line in repo.verdict() if line.startswith("error")]


@pytest.mark.parametrize("name", KNEX_USES | KNEX_NO_USES)
def test_knex(repo, name):
    head = 'const db = require("./db");\nfunction find(match) { return db("users").where(match); }\nfind({ id: 1 });\n'
    repo.commit(KNEX | {"use.js": f"{head}async function f(x) {{ return {(KNEX_USES | KNEX_NO_USES)[name]}; }}"})
    assert repo.scan()["blind_spots"] == []
    repo.write({"migrations/2_rename.js": KNEX_RENAME})
    assert broken(repo) == ["error field-removed public.users.old"] * (name in KNEX_USES)


def test_a_column_is_placed_in_the_file_that_makes_it(repo):
    users = next(one for one in repo.write(KNEX).scan()["assets"] if one["name"] == "public.users")
    assert [(f["name"], f["type"], f["nullable"], f["at"]["path"]) for f in users["fields"][1:3]] == [
        ("old", "varchar(20)", False, "tables.js"),
        ("created_at", "timestamptz", False, "tables.js"),
    ]


KYSELY = """import { Kysely, CamelCasePlugin } from "kysely";
export const db = new Kysely({ plugins: [new CamelCasePlugin()] });
"""
KYSELY_FIRST = """
    export async function up(db) {
      await db.schema.createTable("users").addColumn("id", "serial").addColumn("old_name", "text").execute();
    }
    export async function down(db) { await db.schema.dropTable("users").execute(); }
"""


@pytest.mark.parametrize(
    "use",
    [
        'db.selectFrom("users as u").select("u.oldName").execute()',
        'db.selectFrom("users").where((eb) => eb.or([eb("oldName", "=", 1)])).execute()',
        '(await db.selectFrom("users").selectAll().executeTakeFirst()).oldName',
        'db.transaction().execute((tx) => tx.updateTable("users").set({ oldName: 1 }).execute())',
    ],
)
def test_kysely(repo, use):
    repo.commit({"db.ts": f"{KYSELY}export async function f() {{ return {use}; }}", "migrations/1.ts": KYSELY_FIRST})
    drop = 'export const up = (db) => db.schema.alterTable("users").dropColumn("old_name").execute();'
    assert broken(repo.write({"migrations/2.ts": drop})) == ["error field-removed public.users.old_name"]
