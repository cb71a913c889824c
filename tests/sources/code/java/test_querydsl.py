"""Querydsl's generated classes stand for their entities."""

import pytest

MODELS = """package shop
import jakarta.persistence.*
@Entity class Order(@Id val id: Long, var note: String)
@Entity class Refund(@Id val id: Long, var note: String, @ManyToOne val order: Order)
"""
HEAD = """package app
import com.querydsl.jpa.impl.JPAQueryFactory
import shop.QOrder
import shop.QRefund.refund
class Queries(val query: JPAQueryFactory) {
"""


@pytest.mark.parametrize(
    "code, breaks",
    [
        ('query.from(QOrder.order).where(QOrder.order.note.eq("a"))', True),
        ('query.select(QOrder("other").note)', True),
        ("query.select(refund.order.note)", True),
        ("query.selectFrom(QOrder.order).limit(1).fetch().map { it.note }", True),
        ("query.select(refund.note).from(QOrder.order)", False),
        ("query.selectFrom(refund).join(QOrder.order).fetchFirst().note", False),
    ],
)
def test_a_path_is_a_read(repo, code, breaks):
    repo.commit({"Models.kt": MODELS, "Queries.kt": f"{HEAD}fun f() = {code} }}"})
    report = repo.edit("Models.kt", "Order(@Id val id: Long, var note", "Order(@Id val id: Long, var remark").check()
    named = [(one["level"], reader["at"]["line"]) for one in report["findings"] for reader in one["readers"]]
    assert (named, report["blind_spots"]) == ([("error", 6)] * breaks, [])
