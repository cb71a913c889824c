"""Everyday ways to use a column. Each must fail when model and migration rename it together."""

import textwrap

import pytest

SQLALCHEMY_MODEL = """
        from sqlalchemy import *
        from sqlalchemy.orm import *
        class Base(DeclarativeBase): pass
        class User(Base):
            __tablename__="users"
            id: Mapped[int]=mapped_column(primary_key=True)
            email: Mapped[str|None]
        class Order(Base):
            __tablename__="orders"
            id: Mapped[int]=mapped_column(primary_key=True)
            old_name: Mapped[str|None]
            total: Mapped[int|None]
            user_id: Mapped[int|None]=mapped_column(ForeignKey("users.id"))
            user=relationship("User", backref="orders")
    """
DJANGO_MODEL = """
        from django.db import models
        class OrderQS(models.QuerySet):
            def paid(self): return self.filter(total__gt=0)
            def latest_one(self): return self.order_by("id").first()
        class Order(models.Model):
            old_name=models.TextField(null=True)
            total=models.IntegerField(null=True)
            user_id=models.IntegerField(null=True)
            objects=OrderQS.as_manager()
            class Meta: db_table="orders"
    """
JPA_MODEL = """
        package a;
        import jakarta.persistence.*;
        import org.springframework.data.jpa.repository.*;
        @Entity @Table(name="orders") @lombok.Data public class Order { @Id Long id; String oldName; Integer total; Integer userId; }
        class Svc { Order load(long id) { return null; } }
    """
SQLALCHEMY = {
    "backref": """
        def f(u: User):
            return [x.old_name for x in u.orders]
    """,
    "page": """
        def f(s):
            return [x.old_name for x in Order.query.paginate().items]
    """,
    "schema": """
        from pydantic import BaseModel, ConfigDict
        class Out(BaseModel):
            model_config=ConfigDict(from_attributes=True)
            old_name: str
        def f(s):
            return Out.model_validate(s.get(Order,1))
    """,
    "response model": """
        from pydantic import BaseModel
        from fastapi import APIRouter
        r=APIRouter()
        class Out(BaseModel):
            old_name: str
            class Config:
                orm_mode=True
        @r.get("/",response_model=list[Out])
        def f(s):
            return s.query(Order).all()
    """,
    "generic repository": """
        class Repo:
            model=None
            def one(self, s, i): return s.get(self.model, i)
        class Orders(Repo):
            model=Order
        def f(s):
            return Orders().one(s,1).old_name
    """,
    "text": """
        def f(s):
            return s.query(Order).filter(text("old_name = :x")).all()
    """,
    "sort by name": """
        def f(s):
            return s.query(Order).order_by(desc("old_name")).all()
    """,
    "table of a class": """
        def f(s):
            return s.execute(select(Order.__table__.c.old_name))
    """,
    "marshmallow": """
        from marshmallow_sqlalchemy import SQLAlchemyAutoSchema
        class S(SQLAlchemyAutoSchema):
            class Meta:
                model=Order
                fields=("old_name",)
    """,
}
DJANGO = {
    "manager's method": """
        def f():
            return Order.objects.paid().latest_one().old_name
    """,
    "handed queryset": """
        def g(qs):
            return qs.filter(old_name="x")
        def f():
            return g(Order.objects.all())
    """,
    "outer reference": """
        def f():
            return Order.objects.filter(id__in=Subquery(Order.objects.filter(total=OuterRef("old_name")).values("id")))
    """,
    "signal": """
        from django.dispatch import receiver
        from django.db.models.signals import post_save
        @receiver(post_save, sender=Order)
        def f(sender, instance, **kw):
            print(instance.old_name)
    """,
    "paginator": """
        from django.core.paginator import Paginator
        def f():
            return [x.old_name for x in Paginator(Order.objects.all(), 5).page(1)]
    """,
    "in bulk": """
        def f():
            return [x.old_name for x in Order.objects.in_bulk([1]).values()]
    """,
    "extra": """
        def f():
            return Order.objects.extra(where=["old_name = 1"])
    """,
    "growing condition": """
        def f(x):
            q=Q()
            if x: q|=Q(old_name=x)
            return Order.objects.filter(~q)
    """,
    "filter set": """
        import django_filters
        class F(django_filters.FilterSet):
            n=django_filters.CharFilter(field_name="old_name")
            class Meta:
                model=Order
                fields=["total"]
    """,
}
JPA = {
    "field's method": "class Use { Svc s; String f() { return s.load(1).getOldName(); } }",
    "specification": 'class Use { Specification<Order> f(String x) { return (root, q, cb) -> cb.equal(root.get("oldName"), x); } }',
    "sort": """
        interface R extends JpaRepository<Order, Long> {}
        class Use { R r; Object f() { return r.findAll(Sort.by("oldName")); } }
    """,
    "projection": """
        interface V { String getOldName(); }
        interface R extends JpaRepository<Order, Long> { List<V> findByTotal(int t); }
    """,
}
PLAIN = {
    "light_table.py": """
        import sqlalchemy as sa
        t=sa.table("orders", sa.column("old_name"))
        def f(c): c.execute(sa.select(t.c.old_name))
    """,
    "operator.py": """
        from airflow.providers.postgres.operators.postgres import PostgresOperator
        t=PostgresOperator(task_id="a", sql="select id, old_name from orders where id = {{ params.id }}")
    """,
    "copy_out.py": """
        import psycopg2
        def f(cur, o): cur.copy_expert("COPY (SELECT old_name FROM orders) TO STDOUT", o)
    """,
    "copy_in.py": """
        import psycopg2
        def f(cur, o): cur.copy_expert("COPY orders (id, old_name) FROM STDIN", o)
    """,
    "records.py": """
        import asyncpg
        async def f(conn, o): await conn.copy_records_to_table("orders", records=o, columns=["id","old_name"])
    """,
    "copy.go": """
        package main
        import (
        "github.com/jackc/pgx/v5"
        )
        func f(c *pgx.Conn) { c.CopyFrom(nil, pgx.Identifier{"orders"}, []string{"id", "old_name"}, nil) }
    """,
    "Insert.java": """
        package a;
        import org.springframework.jdbc.core.simple.*;
        class Use { void f(DataSource d) { new SimpleJdbcInsert(d).withTableName("orders").execute(Map.of("old_name", 1)); } }
    """,
    "callback.ts": """
        import { Pool } from "pg";
        const p = new Pool();
        p.query("select * from orders", [], (e, r) => console.log(r.rows[0].old_name));
    """,
}
KINDS = [
    (
        "app/models.py",
        SQLALCHEMY_MODEL,
        "app/use.py",
        "from sqlalchemy import *\nfrom sqlalchemy.orm import *\nfrom app.models import Order, User\n",
        SQLALCHEMY,
    ),
    (
        "shop/models.py",
        DJANGO_MODEL,
        "shop/use.py",
        "from django.db.models import *\nfrom shop.models import Order\n",
        DJANGO,
    ),
    ("a/Order.java", JPA_MODEL, "a/Use.java", "package a;\nimport org.springframework.data.jpa.repository.*;\n", JPA),
]
CASES = {
    name: ({at: model}, path, head + textwrap.dedent(use))
    for at, model, path, head, uses in KINDS
    for name, use in uses.items()
}
CASES |= {path: ({}, f"src/{path}", use) for path, use in PLAIN.items()}
TABLES = """
    create table orders (id serial primary key, old_name text, total int, user_id int);
    create table users (id serial primary key, email text);
"""


@pytest.mark.parametrize("name", CASES)
def test_a_renamed_column(repo, name):
    models, path, use = CASES[name]
    repo.commit({"db/V1__tables.sql": TABLES, path: use, **models})
    repo.write({at: text.replace("old_name", "new_name").replace("oldName", "newName") for at, text in models.items()})
    (line,) = repo.write({"db/V2__rename.sql": "alter table orders rename old_name to new_name;"}).verdict()
    assert line.startswith("error field-removed public.orders.old_name") and path in line.partition("<-")[2]
