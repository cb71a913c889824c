"""Small, sound repositories for each reader, with the commands that read them."""

import json
import runpy
import textwrap
from functools import cache
from pathlib import Path

TESTS = Path(__file__).parent
TABLE = "create table orders (id bigint primary key, user_id bigint, total numeric, placed_at timestamp, note text, state text);"
READER = {"db/V1__orders.sql": TABLE, "q.sql": "select id, user_id from orders"}
CHECK = [("check",)]

CONFIG = """
format = 1
dialect = "postgres"
exclude = ["scratch/**", "[a-c]*.sql"]
include = ["tests/**"]
levels = { logic-changed = "error" }
[[systems]]
name = "events"
paths = ["db/**"]
default_schema = "public"
region = "eu"
classification = "pii"
[dbt]
vars = { a = 1 }
[[copies]]
from = "public.*"
to = "raw__shop__*"
[classification]
classes = ["public", "pii"]
masks = { md5 = "public" }
retention = { pii = "30 d" }
[evidence]
days = 35
ignore = ["etl*"]
[[emitters]]
call = "a.send"
payload = "event"
asset = "vendor.events"
"""
WAIVERS = """
format: 1
waivers:
  - {rule: field-removed, asset: orders, field: user_id, reason: moving, by: a@example.com, expires: "2030-03-09"}
"""
CONTRACT = """
apiVersion: v3.1.0
kind: DataContract
id: orders
version: 1.0.0
status: active
team: {name: shop, members: [{username: a@example.com, role: owner}]}
servers: [{server: files, type: local, path: orders.csv, format: csv}]
customProperties:
  - {property: compatibility, value: BACKWARD}
  - {property: noticeDays, value: 14}
  - {property: reserved, value: [old]}
  - {property: consumers, value: [{name: crm, owner: "@shop/crm", fields: [id]}]}
slaProperties:
  - {property: latency, value: 2, unit: h, element: orders.placed_at}
  - {property: throughput, value: 5, unit: rows/h, element: orders.placed_at}
  - {property: retention, value: 1, unit: y}
schema:
  - name: orders
    physicalType: table
    quality: [{metric: rowCount, mustBeBetween: [1, 9]}, {type: sql, query: "select count(*) from {object}", mustBe: 1}]
    properties:
      - {name: id, logicalType: integer, physicalType: bigint, primaryKey: true, required: true, examples: [1]}
      - name: user_id
        logicalType: integer
        classification: pii
        logicalTypeOptions: {minimum: 1, multipleOf: 1}
        customProperties: [{property: deprecatedOn, value: "2030-02-01"}, {property: removeAfter, value: "2030-04-01"}]
      - {name: placed_at, logicalType: timestamp, logicalTypeOptions: {format: "yyyy-MM-dd HH:mm"}}
      - name: state
        logicalType: string
        logicalTypeOptions: {pattern: "^[a-z]+$", maxLength: 9}
        quality: [{metric: invalidValues, arguments: {validValues: [new, paid]}, mustBe: 0}]
      - {name: tags, logicalType: array, items: {logicalType: object, properties: [{name: k, logicalType: string}]}}
"""
PRISMA = {
    "package.json": '{"name": "shop", "workspaces": ["lib/*"], "dependencies": {"@prisma/client": "6"}}',
    "tsconfig.json": '{"extends": "./base.json", "compilerOptions": {"baseUrl": ".", "paths": {"@/*": ["./*"]}}}',
    "prisma/schema.prisma": """
        datasource db {
          provider = "postgresql"
        }
        enum State {
          NEW @map("new")
        }
        model User {
          id     Int     @id @default(autoincrement())
          orders Order[]
        }
        model Order {
          id     Int      @id
          userId Int      @map("user_id")
          total  Decimal? @db.Decimal(10, 2)
          state  State
          user   User     @relation(fields: [userId], references: [id])
          @@map("orders")
          @@schema("shop")
        }
        """,
    "orders.ts": """
        import { PrismaClient } from "@prisma/client";
        import { z } from "zod";
        import { pgTable, integer, text } from "drizzle-orm/pg-core";
        import { Entity, Column } from "typeorm";
        import { x } from "@/lib";
        const prisma = new PrismaClient();
        export const notes = pgTable("notes", { id: integer("id").notNull(), body: text() });
        @Entity({ name: "carts" }) export class Cart { @Column({ name: "cart_id", type: "int" }) id: number }
        const Shape = z.object({ id: z.number().optional(), tags: z.array(z.string()) }).pick({ id: true });
        export async function list(id: number) {
          const rows = await prisma.order.findMany({ where: { userId: id }, select: { total: true, user: { select: { id: true } } } });
          await prisma.$queryRaw`select total from orders where id = ${id}`;
          return rows.map(({ total, ...rest }) => Shape.parse({ total, ...rest }));
        }
        """,
}
ORMS = {
    "go.mod": "module example.com/shop",
    "orders.go": """
        package shop
        import ("database/sql"; "fmt"; "gorm.io/gorm")
        type Order struct {
            gorm.Model
            UserID int64 `gorm:"column:user_id;type:bigint;not null"`
        }
        func (Order) TableName() string { return "orders" }
        func List(db *gorm.DB, raw *sql.DB, id int) {
            var all []Order
            db.Where("user_id = ?", id).Select("id", "user_id").Find(&all)
            raw.QueryRow(fmt.Sprintf("select %s from orders where id = $1", "user_id"), id).Scan(&id)
        }
        """,
    "app/pom.xml": "<project/>",
    "app/src/main/resources/application.yml": "spring: {jpa: {properties: {hibernate: {default_schema: shop}}}}",
    "app/src/main/java/Cart.java": """
        import jakarta.persistence.*;
        import org.springframework.data.jpa.repository.*;
        @Entity @Table(name = "carts", schema = "shop")
        public class Cart {
            @Id Long id;
            @Column(name = "user_id", nullable = false, length = 10) String userId;
            @ManyToOne @JoinColumn(name = "parent_id") Cart parent;
        }
        interface Carts extends JpaRepository<Cart, Long> {
            java.util.List<Cart> findByUserIdOrderByIdDesc(String userId);
            @Query("select c.id from Cart c join c.parent p where p.userId = :u") Long ids(String u);
        }
        """,
}
LIQUIBASE = {
    "db/changelog/1.sql": f"--liquibase formatted sql\n--changeset a:1 splitStatements:true\n{TABLE}\n--rollback drop table orders;",
    "db/changelog/2.sql": "--liquibase formatted sql\n--changeset a:2\nalter table orders rename column note to remark;",
    "db/changelog/db.changelog-master.yaml": """
        databaseChangeLog:
          - property: {name: kind, value: bigint}
          - include: {file: 1.sql, relativeToChangelogFile: true}
          - include: {file: db/changelog/3.xml}
          - changeSet:
              id: "4"
              author: a
              changes:
                - createTable: {tableName: carts, columns: [{column: {name: id, type: "${kind}", constraints: {nullable: false}}}]}
                - renameColumn: {tableName: carts, oldColumnName: id, newColumnName: cart_id}
                - sql: {sql: "alter table carts add column a int"}
        """,
    "db/changelog/3.xml": """
        <databaseChangeLog xmlns="http://www.liquibase.org/xml/ns/dbchangelog">
          <changeSet id="3" author="a">
            <addColumn tableName="orders"><column name="paid" type="boolean"/></addColumn>
            <dropColumn tableName="orders" columnName="state"/>
          </changeSet>
        </databaseChangeLog>
        """,
    "q.sql": "select id, user_id from orders",
}
CONNECTOR = {
    "name": "orders",
    "config": {
        "connector.class": "io.debezium.connector.postgresql.PostgresConnector",
        "topic.prefix": "shop",
        "table.include.list": "public\\.orders",
        "column.exclude.list": "public.orders.note",
        "transforms": "unwrap",
        "transforms.unwrap.type": "io.debezium.transforms.ExtractNewRecordState",
    },
}
_QUERY, _TIME = "select user_id from orders where note = 'x'", "2030-03-01T09:00:00Z"
_INPUT = {"namespace": "postgres://db:5432", "name": "shop.public.orders"}
_FACETS = {
    "schema": {"fields": [{"name": "id", "type": "int", "fields": []}]},
    "ownership": {"owners": [{"name": "@shop/a"}]},
    "symlinks": {"identifiers": [_INPUT | {"name": "shop.marts.spend", "type": "TABLE"}]},
    "columnLineage": {
        "fields": {"id": {"inputFields": [_INPUT | {"field": "id", "transformations": [{"type": "DIRECT"}]}]}}
    },
}
LOGS = {
    "logs/events.jsonl": json.dumps({
        "eventType": "COMPLETE", "eventTime": _TIME, "run": {"runId": "00000000-0000-0000-0000-000000000001"},
        "job": {"namespace": "n", "name": "spend", "facets": {"sql": {"query": _QUERY}}},
        "inputs": [_INPUT], "outputs": [{"namespace": "s3://b", "name": "spend", "facets": _FACETS}],
    }),
    "logs/pg.jsonl": json.dumps({
        "timestamp": "2030-03-01 09:00:00.000 UTC", "user": "ann", "dbname": "shop", "session_id": "a", "pid": 1,
        "error_severity": "LOG", "message": f"statement: {_QUERY}", "backend_type": "client backend",
    }),
    "logs/history.csv": f'QUERY_TEXT,USER_NAME,ROLE_NAME,START_TIME,EXECUTION_STATUS\n"{_QUERY}",ann,ANALYST,{_TIME},SUCCESS\n',
    "logs/statements.csv": f'rolname,query,calls\nann,"{_QUERY}",3\n',
    "logs/run_results.json": json.dumps({
        "metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/run-results/v6.json", "generated_at": _TIME},
        "results": [{"unique_id": "model.shop.orders", "status": "error", "message": "no", "execution_time": 1.5,
                     "timing": [{"name": "execute", "completed_at": _TIME}], "relation_name": '"shop"."public"."orders"'}],
    }),
}  # fmt: skip


def _folder(path):
    files = (one for one in sorted(path.rglob("*")) if one.is_file() and one.suffix not in (".pyc", ".csv"))
    return {one.relative_to(path).as_posix(): one.read_text() for one in files}


def _case(name):
    return _folder(TESTS / "cases" / name / "before")


def _constants(path):
    return runpy.run_path(str(TESTS / path))


def _language(name):
    pairs = _constants("sources/code/test_pairs.py")
    consumer = pairs["CONSUMERS"][name]
    return pairs["PRODUCERS"][name][0] | (consumer if isinstance(consumer, dict) else consumer[0])


def _diff(name):
    return [("check",), ("diff", "{old}", "{path}"), ("import", "{path}")], lambda: _case(f"schemas/{name}")


_EXPORTS = [
    ("export", "{path}", "--to", kind) for kind in "jsonschema avro protobuf postgres dbt pydantic zod markdown".split()
]
#: By name: the commands, in which `{path}` is the damaged file and `{old}` its sound copy; the files to damage; others.
SEEDS = {
    "sql": (CHECK, lambda: _case("sql/migration") | {"s.sql": _constants("properties/test_garbled.py")["SCRIPT"]}),
    "dbt": (CHECK, lambda: _folder(TESTS.parent / "src/downwind/demo/shop/warehouse")),
    **{f"python-{case.name}": (CHECK, lambda case=case: _folder(case / "before")) for case in sorted(TESTS.glob("cases/python/*"))},
    **{name: (CHECK, lambda name=name: _language(name)) for name in ("typescript", "go", "java")},
    "sqlmesh": (CHECK, lambda: _constants("sources/dbt/test_relied_on.py")["MESH"]),
    **{name: (CHECK, lambda name=name: _case(name)) for name in ("csharp/efcore", "kotlin/jpa", "ruby/rails", "php/laravel")},
    "prisma": (CHECK, lambda: PRISMA),
    "orms": (CHECK, lambda: ORMS),
    "liquibase": (CHECK, lambda: LIQUIBASE),
    "contract": ([("check",), ("lint",), ("status",), *_EXPORTS], lambda: {"orders.odcs.yaml": CONTRACT}, READER),
    **{name: _diff(name) for name in ("avro", "json-schema", "protobuf")},
    "lookml": (CHECK, lambda: _constants("sources/dashboards/test_dashboards.py")["LOOKER"]),
    "superset": (CHECK, lambda: {f"superset/{k}": v for k, v in _constants("sources/dashboards/test_dashboards.py")["SUPERSET"].items()}, READER),
    "metricflow": ([("check",), ("metrics", "list")], lambda: _constants("metrics_shop.py")["SHOP"]),
    "cube": ([("check",), ("metrics", "list")], lambda: {"model/cubes/a.yml": _constants("sources/semantic/test_layouts.py")["CUBES"]}, READER),
    "logs": ([("ingest", "{path}"), ("check",), ("status",)], lambda: LOGS, READER),
    "debezium": (CHECK, lambda: {"connector.json": json.dumps(CONNECTOR)}, READER),
    "config": ([("check",), ("lint",)], lambda: {"downwind.toml": CONFIG}, READER | {"a.py": "def send(event): ...", "r.sql": "select id from raw__shop__orders"}),
    "codeowners": ([("impact", "orders")], lambda: {"CODEOWNERS": "* @a/b\n^[Docs][2] @c\n/db/**/*.sql a@b.co\n!q.s?l\n[a-z]\\ x @d"}, READER),
    "waivers": ([("check",), ("lint",), ("log",)], lambda: {"downwind-waivers.yaml": WAIVERS}, READER),
    "facts": ([("check",), ("scan",)], lambda: {"facts.json": (TESTS / "released/1/readers.facts.json").read_text()},
              READER | {"downwind.toml": '[[repos]]\nname = "other"\nfacts = "facts.json"'}),
}  # fmt: skip


@cache
def seed(name):
    commands, files, *others = SEEDS[name]
    return commands, {path: textwrap.dedent(text) for path, text in files().items() if text}, dict(*others)
