"""Flyway's migrations that are written in Java or Kotlin, among those in SQL."""

import pytest

SQL = "src/main/resources/db/migration"
RENAME = '"alter table orders rename column note to remark"'
KOTLIN = """import org.flywaydb.core.api.migration.*
class V2__rename : BaseJavaMigration() { override fun migrate(context: Context) { %s } }"""
JAVA = """import org.flywaydb.core.api.migration.*;
class V2__rename extends BaseJavaMigration { public void migrate(Context context) { %s } }"""


def migrated(repo, name, code):
    repo.commit({f"{SQL}/V1__start.sql": "create table orders (note text);", "report.sql": "select note from orders"})
    return repo.write({f"src/main/{'kotlin' if name.endswith('.kt') else 'java'}/db/migration/{name}": code})


@pytest.mark.parametrize(
    "name, code",
    [
        ("V2__rename.kt", KOTLIN % f"context.connection.createStatement().use {{ it.execute({RENAME}) }}"),
        (
            "V2__rename.kt",
            KOTLIN % f"JdbcTemplate(SingleConnectionDataSource(context.connection, true)).execute({RENAME})",
        ),
        (
            "V2__rename.java",
            JAVA % f"try (var s = context.getConnection().createStatement()) {{ s.execute({RENAME}); }}",
        ),
        ("V2__rename.java", JAVA % f"context.getConnection().prepareStatement({RENAME}).execute();"),
    ],
)
def test_its_ddl_is_replayed_in_turn(repo, name, code):
    assert [one["rule"] for one in migrated(repo, name, code).check()["findings"]] == ["field-removed"]
    repo.write({f"{SQL}/V3__back.sql": "alter table orders rename column remark to note;"})
    assert repo.verdict() == []


def test_ddl_through_jooq_is_a_blind_spot(repo):
    code = "import org.jooq.impl.DSL\n" + KOTLIN % 'DSL.using(context.connection).alterTable("orders").drop("note")'
    assert [one["at"]["line"] for one in migrated(repo, "V2__rename.kt", code).check()["blind_spots"]] == [3]


def test_a_table_that_it_makes_is_changed_by_later_sql(repo):
    migrated(repo, "V2__rename.kt", KOTLIN % 'context.connection.createStatement().execute("create table a (b int)")')
    assert repo.write({f"{SQL}/V3__more.sql": "alter table a rename column b to c;"}).fields()["public.a"] == ["c"]
