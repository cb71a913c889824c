"""Uses of a renamed property in C# and Kotlin that only the search for its name finds."""

import pytest

KOTLIN = """package shop
import jakarta.persistence.*
interface Stamped { var paidAt: Long }
typealias Edit<T> = T.() -> Unit
class Builder { fun order(edit: Edit<Order>) {} }
@Entity class Order(@Id val id: Long) %s {
    %s var paidAt: Long = 0 // here
    %s
}
"""
CSHARP = """using Microsoft.EntityFrameworkCore; using Dapper;
public class Order { public int Id { get; set; } public long PaidAt { get; set; } }
public class Db : DbContext { public DbSet<Order> Orders { get; set; } }
"""


def named(repo, path):
    found = ((one["level"], reader["at"]) for one in repo.check()["findings"] for reader in one["readers"])
    return [f"{level} {at['line']}" for level, at in found if at["path"] == path]


def renamed(repo, code, *parts):
    head = "package shop\nimport org.springframework.data.jpa.repository.*\n"
    repo.commit({"Order.kt": KOTLIN % (parts or ("", "", "")), "Use.kt": head + code})
    return named(repo.edit("Order.kt", "paidAt: Long = 0", "settledAt: Long = 0"), "Use.kt")


def test_an_interface_does_not_keep_a_property(repo):
    assert renamed(repo, "fun f(o: Order) = o.paidAt", ": Stamped", "override", "") == ["error 3"]


def test_a_constructor_that_sets_a_property_does_not_declare_it(repo):
    code = "fun f(o: Order) { o.paidAt = 1 }"
    assert renamed(repo, code, "", "", "constructor() : this(1) { this.paidAt = 2 }") == ["error 3"]
    assert named(repo, "Order.kt") == ["error 8"]


def test_a_receiver_behind_a_generic_alias(repo):
    assert renamed(repo, "fun f(b: Builder) = b.order { paidAt = 1 }") == ["error 3"]


def test_what_a_library_hands_back_is_listed(repo):
    code = "import lib.Cache\nfun f(cache: Cache, o: Order) = cache.latest().paidAt"
    assert renamed(repo, code) == ["warning 4"]


@pytest.mark.parametrize("query", ["update Order o set o.paidAt = 1", "from Order o where o.paidAt = 1"])
def test_a_query_of_the_orm_that_is_not_followed(repo, query):
    assert renamed(repo, f'fun f(run: (String) -> Unit) = run("{query}")') == ["error 3"]


def test_a_compiled_migration_breaks_with_the_model_that_it_uses(repo):
    path = "Migrations/20240101_Import.cs"
    code = """using Dapper; class Import { void Run(IDbConnection old) {
        var at = old.ExecuteScalar<long>("select PaidAt from Orders");
        var order = new Order { PaidAt = at }; } }"""
    repo.commit({"Order.cs": CSHARP, path: code})
    assert named(repo.edit("Order.cs", "PaidAt", "SettledAt"), path) == ["error 3"]


def test_a_class_that_an_unread_library_may_map_is_listed(repo):
    code = "import org.ktorm.entity.Entity\ninterface Order : Entity<Order> {\n    val note: String\n}"
    repo.commit({"db/migration/V1__a.sql": "create table orders (id int, note text);", "Order.kt": code})
    repo.write({"db/migration/V2__b.sql": "alter table orders drop column note;"})
    assert named(repo, "Order.kt") == ["warning 3"]
