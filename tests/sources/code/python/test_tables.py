"""What ORMs and their migrations put in the database."""


def tables(repo):
    found = (asset for asset in repo.scan()["assets"] if asset["kind"] == "table")
    return {one["name"]: " ".join(sorted(f["name"] + "?" * f["nullable"] for f in one["fields"])) for one in found}


def test_django_conventions(repo):
    models = """
        from django.db import models
        class Money(models.DecimalField):
            def __init__(self, **options):
                options.setdefault("null", True)
                super().__init__(**options)
        class Dated(models.Model):
            made = models.DateTimeField()
            class Meta:
                abstract = True
        class Order(Dated):
            total = Money()
            follows = models.ManyToManyField("self")
        class Gift(Order):
            giver = models.ForeignKey("shop.Order", models.CASCADE, null=True)
        class Open(Order):
            class Meta:
                proxy = True
    """
    assert tables(
        repo.write({"shop/models/models.py": models, "shop/models/__init__.py": "from .models import *"})
    ) == {
        "public.shop_order": "id made total?",
        "public.shop_order_follows": "from_order_id id to_order_id",
        "public.shop_gift": "giver_id? order_ptr_id",
    }


def test_django_migrations_run_in_the_order_of_their_dependencies(repo):
    def step(after, operations):
        head = "from django.db import migrations as m, models as f\nclass Migration(m.Migration):\n"
        return f"{head}    dependencies = {[('shop', after)] if after else []}\n    operations = [{operations}]"

    steps = {
        "z": step("", "m.CreateModel('A', [('id', f.AutoField()), ('x', f.TextField()), ('y', f.TextField())])"),
        "b": step("z", "m.RenameModel('A', 'B'), m.AlterField('b', 'x', f.TextField(null=True, db_column='w'))"),
        "a": step("b", "m.SeparateDatabaseAndState(state_operations=[m.RemoveField('b', 'y')])"),
        "c": step("a", "m.RunSQL('alter table shop_b add column v int')"),
    }
    repo.write({f"shop/migrations/{name}.py": text for name, text in steps.items()})
    assert tables(repo) == {"public.shop_b": "id v? w? y"}


def test_sqlalchemy_and_sqlmodel_conventions(repo):
    models = """
        from typing import Annotated, Optional
        import sqlalchemy as sa, sqlmodel
        from sqlalchemy.orm import Mapped, declarative_base, declared_attr, mapped_column, relationship
        Key = Annotated[int, mapped_column(primary_key=True)]
        class Named:
            @declared_attr
            def __tablename__(cls):
                return cls.__name__.lower() + "s"
            @declared_attr
            def owner_id(cls):
                return sa.Column(sa.ForeignKey("users.id"))
        Base = declarative_base()
        class Order(Named, Base):
            id: Mapped[Key]
            note: Mapped[Optional[str]] = mapped_column("remark")
            owner = relationship("User")
        class Gift(Order):
            __tablename__ = None
            card = sa.Column(sa.Text)
        tags = sa.Table("tags", Base.metadata, sa.Column("name", sa.Text, nullable=False), schema="shop")
        class Person(sqlmodel.SQLModel):
            email: str | None = None
        class User(Person, table=True):
            id: int | None = sqlmodel.Field(default=None, primary_key=True)
    """
    assert tables(repo.write({"models.py": models})) == {
        "public.orders": "card? id owner_id? remark?",
        "shop.tags": "name",
        "public.user": "email? id",
    }


def test_a_field_is_traced_from_a_table_through_a_topic_into_another(repo):
    shop = """
        import kafka
        from django.db import models
        class Order(models.Model):
            buyer = models.IntegerField()
        def announce(user):
            kafka.KafkaProducer().send("orders", {"user_id": user})
        def pay():
            announce(Order.objects.get(pk=1).buyer)
    """
    sink = """
        import json, kafka, sqlalchemy as sa
        sales = sa.Table("sales", sa.MetaData(), sa.Column("customer", sa.Integer))
        def main(connection):
            for message in kafka.KafkaConsumer("orders"):
                connection.execute(sales.insert().values(customer=json.loads(message.value)["user_id"]))
    """
    repo.write({"shop/models.py": shop, "sink.py": sink})
    assert repo.edges() == {"shop_order.buyer > orders.user_id", "orders.user_id > sales.customer"}
