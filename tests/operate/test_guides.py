"""The commands of the adoption guide and the runbook, in their order."""

import re
import shlex
from pathlib import Path

from operating import EVENTS

DOCS = Path(__file__).parents[2] / "docs"


def follow(shop, page, before=lambda _words: None):
    blocks = re.findall(r"```sh\n(.*?)```", (DOCS / page).read_text(), re.DOTALL)
    said = {}
    for line in "".join(blocks).splitlines():
        program, *words = shlex.split(line.replace("$WAREHOUSE_URL", shop.url))
        before(words)
        run = shop.repo.run(*words)
        assert (program, run.code) == ("downwind", 0), f"{line}\n{run.out}{run.err}"
        said[words[0]] = said.get(words[0], "") + run.out
    return said


def test_the_adoption_guide(working_shop):
    working_shop.db.execute("create extension pg_stat_statements; select pg_stat_statements_reset()")
    working_shop.db.execute("select user_id from analytics.stg_checkouts")
    working_shop.repo.write({"contracts/raw.odcs.yaml": None, "contracts/checkouts.odcs.yaml": None})
    working_shop.commit("Start with no contracts")
    said = follow(working_shop, "adoption.md")
    assert re.search(r"role +postgres", said["impact"])
    assert re.search(r"loader-raw-checkouts +shadow +passing", said["status"])


def test_the_runbook(working_shop):
    shop = working_shop
    shop.wait(minutes=5)
    shop.repo.edit(EVENTS, '"user_id"', '"account_id"')
    shop.commit("Call it an account")
    assert shop.hour() == [0, 1]

    def mend(words):
        if words[0] == "backfill":
            shop.repo.git("revert", "--no-edit", "HEAD")
            shop.db.execute("update raw.checkouts set payload = payload || '{\"user_id\": 7}'")
            shop.build()

    said = follow(shop, "incidents.md", mend)
    assert "was renamed to `account_id`" in said["incident"]
    assert "incident 1, closed" in said["log"]
