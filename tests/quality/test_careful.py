"""`infer` takes from code what a careful person would, and `infer --data` adds to a contract."""

import pytest
from downwind.contracts.read import read_contract

from datasets import counts, run_test

DJANGO = """
from django.db import models
from django.utils.translation import gettext_lazy as _

class Stage(models.TextChoices):
    OPEN = "open", _("Open")
    DONE = "done"

class Buyer(models.Model):
    pass

class Order(models.Model):
    LEVELS = [(1, "Low"), ("More", [(2, "High")])]
    stage = models.CharField(max_length=9, choices=Stage.choices)
    code = models.CharField(max_length=4, unique=True, help_text=_("On the parcel"))
    buyer = models.ForeignKey(Buyer, on_delete=models.CASCADE)
    level = models.IntegerField(choices=LEVELS, null=True)
    maybe = models.CharField(max_length=9, choices=Stage, blank=True, null=True)
    unknown = models.CharField(max_length=9, choices=[("a", "A"), *elsewhere()], null=True)

    class Meta:
        db_table = "orders"

def is_urgent(pk):
    return "!" in Order.objects.get(pk=pk).code
"""
ALCHEMY = """
import enum
from sqlalchemy import Column, Enum, ForeignKey, Integer, String
from sqlalchemy.orm import declarative_base
Base = declarative_base()

class Stage(enum.Enum):
    open = 1
    done = 2

class Buyer(Base):
    __tablename__ = "shop_buyer"
    id = Column(Integer, primary_key=True)

class Order(Base):
    __tablename__ = "orders"
    id = Column(Integer, primary_key=True)
    stage = Column(Enum(Stage), nullable=False)
    code = Column(String(4), unique=True, comment="On the parcel")
    buyer_id = Column(Integer, ForeignKey("shop_buyer.id"))
"""
DBT = """
models:
  - name: orders
    description: One row for each order
    columns:
      - {name: id, constraints: [{type: primary_key}]}
      - {name: stage, data_tests: [not_null, accepted_values: {values: [open, done]}]}
      - {name: code, description: "{{ doc('code') }}", tests: [unique]}
      - {name: buyer_id, tests: [relationships: {to: ref('shop_buyer'), field: id}]}
"""
CODE = {
    "django": {"manage.py": "import django", "shop/__init__.py": "", "shop/models.py": DJANGO},
    "sqlalchemy": {"shop/models.py": ALCHEMY},
    "sql": {
        "db/V1__a.sql": "create type stage as enum ('open', 'done'); create table buyers (id int primary key);"
        "create table orders (id int, stage stage, tag varchar(4), buyer_id int unique references buyers);",
        "db/V2__b.sql": "create unique index one on orders (tag); create unique index two on orders (stage);",
        "db/V10__c.sql": "alter table orders add primary key (id), drop constraint orders_buyer_id_key; drop index two;"
        "alter table orders rename tag to code; alter table buyers rename to shop_buyer;"
        "comment on column orders.code is 'On the parcel';",
    },
    "dbt": {
        "dbt_project.yml": "name: shop",
        "models/shop_buyer.sql": "select 1 as id",
        "models/orders.sql": "select id, stage, cast(code as varchar(4)) as code, buyer_id from raw.things",
        "models/schema.yml": DBT,
        "models/docs.md": "{% docs code %}On the parcel{% enddocs %}",
    },
}


@pytest.mark.parametrize("source", CODE)
def test_a_contract_from_code_catches_what_the_code_forbids(repo, source):
    repo.write(CODE[source] | {"reports/all.sql": "select stage, code, buyer_id from orders"})
    assert repo.run("infer", "orders", "-o", "shop.odcs.yaml").code == 0
    contract = read_contract((repo.root / "shop.odcs.yaml").read_text())
    assert (contract.consumers, contract.schema[0].fields["code"].description) == ((), "On the parcel")
    lint = repo.run("lint", "--format", "json").json
    assert [one["message"] for one in lint["findings"] if one["level"] == "error"] == []
    clean = "id,stage,code,buyer_id\n1,open,a,7\n2,done,b,7\n3,done,c,7\n"
    repo.write({"data/shop_buyer.csv": "id\n7\n", "data/orders.csv": clean})
    result = run_test(repo.root, "--data", "data")
    assert (result["findings"], result["blind_spots"]) == ([], [])
    repo.write({"data/orders.csv": clean + "1,opne,a,8\n4,open,long one,7\n"})
    faults = ["id primaryKey", "stage enum", "code unique", "code maxLength", "buyer_id relationship to shop_buyer.id"]
    assert counts(run_test(repo.root, "--data", "data")) == dict.fromkeys(faults, 1)


def test_djangos_choices(repo):
    repo.write(CODE["django"] | {"reports/all.sql": "select level, maybe, unknown from orders"})
    fields = read_contract(repo.run("infer", "orders").out).schema[0].fields
    assert [fields[name].enum for name in ("level", "maybe", "unknown")] == [(1, 2), ("open", "done", ""), ()]


KEPT = """\
# Agreed with finance.
apiVersion: {version}
kind: DataContract
id: shop
version: 1.0.0
status: active
schema:
  - name: orders
    properties:
      - name: id   # from the till
        logicalType: integer
      - {{name: state, required: false}}
      - name: amount
        logicalType: string  # on purpose
"""


@pytest.mark.parametrize("version", ["v3.2.0", "v3.1.0"])
def test_data_adds_to_a_contract_and_changes_nothing_in_it(repo, version):
    rows = "".join(f"{at},{'new' if at % 2 else 'old'},{at}.5,x{at}y\n" for at in range(40))
    repo.write({"shop.odcs.yaml": KEPT.format(version=version), "a.csv": f"id,state,amount,more\n{rows}"})
    for _ in range(2):
        run = repo.run("infer", "--data", "a.csv", "-o", "shop.odcs.yaml")
        assert run.code == 0, run.err
    text = (repo.root / "shop.odcs.yaml").read_text()
    assert ("0 additions" in run.err, [one for one in KEPT.splitlines() if "#" in one and one not in text]) == (
        True,
        [],
    )
    fields = read_contract(text).schema[0].fields
    assert (fields["id"].primary_key, fields["state"].values, fields["state"].required) == (True, ("new", "old"), False)
    assert (fields["amount"].logical_type, "more" in fields) == ("string", True)
    assert run_test(repo.root, "--data", "a.csv")["findings"] == []


def test_it_says_why_a_number_or_a_date_is_text(repo):
    repo.write({"a.csv": 'amount,day,name,n\n"1,250.50",5 Jan 2030,May,1\n12.00,"March 3, 2030",June,2\n,,,N/A\n'})
    notes = repo.run("infer", "--data", "a.csv").err.splitlines()
    assert [("thousands" in notes[0], "month's name" in notes[1]), len(notes)] == [(True, True), 3]
