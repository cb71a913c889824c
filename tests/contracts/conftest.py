import shutil
from pathlib import Path

import pytest

from support import Repo

BEFORE = Path(__file__).parents[1] / "cases" / "contracts" / "orders" / "before"


class Shop(Repo):
    """The table `orders` under contract, with one view that reads `user_id` and `amount`."""

    path = "contracts/orders.odcs.yaml"

    @property
    def text(self):
        return (self.root / self.path).read_text()

    def change(self, old, new):
        return self.edit(self.path, old, new)

    def policy(self, name, value):
        if name == "compatibility":
            return self.change("value: FULL_TRANSITIVE", f"value: {value}")
        return self.change("\ncustomProperties:\n", f"\ncustomProperties:\n  - {{property: {name}, value: {value}}}\n")

    def declare(self, entry):
        return self.change("slaProperties:", f"      - {entry}\nslaProperties:")

    def undeclare(self, name):
        lines = self.text.split("\n")
        start = next(
            i for i, line in enumerate(lines) if line.startswith((f"      - name: {name}", f"      - {{name: {name},"))
        )
        end = next(i for i in range(start + 1, len(lines)) if not lines[i].startswith("        "))
        return self.write({self.path: "\n".join(lines[:start] + lines[end:]).encode()})

    def migrate(self, sql):
        number = len(list((self.root / "db/migrations").iterdir())) + 1
        return self.write({f"db/migrations/V{number}__change.sql": sql})

    def found(self, *args):
        """Each finding as `error contract-violated user_id`."""
        return sorted(
            f"{one['level']} {one['rule']} {one['field'] or ''}".strip() for one in self.check(*args)["findings"]
        )

    def messages(self):
        return "\n".join(one["message"] for one in self.check()["findings"])


@pytest.fixture
def on(monkeypatch):
    """Sets the day. It starts as 1 March 2031."""

    def set_day(day):
        monkeypatch.setenv("DOWNWIND_NOW", f"{day}T09:00:00Z")

    set_day("2031-03-01")
    return set_day


@pytest.fixture
def shop(tmp_path, on):
    shop = Shop(tmp_path / "shop")
    shutil.copytree(BEFORE, shop.root, dirs_exist_ok=True)
    return shop.commit()


@pytest.fixture
def text():
    return (BEFORE / Shop.path).read_text()
