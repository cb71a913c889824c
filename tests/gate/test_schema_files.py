"""Schema files in a repository: which are read, and what each is compared with."""

import json
import subprocess
import sys

from support import Repo


def order(**properties):
    schema = {"$schema": "https://json-schema.org/draft/2020-12/schema", "type": "object"}
    return json.dumps(schema | {"properties": {name: {"type": of} for name, of in properties.items()}}, indent=2)


def avro(name, **fields):
    listed = [{"name": key, "type": of} for key, of in fields.items()]
    return json.dumps({"type": "record", "name": name, "namespace": "shop", "fields": listed}, indent=2)


def proto(body):
    return f'syntax = "proto3";\npackage shop;\n{body}\n'


def subjects(repo):
    return [line.partition(" at ")[0] for line in repo.verdict()]


def test_schemas_are_assets_and_other_files_are_not(repo):
    repo.commit(
        {
            "events/order.json": order(id="string"),
            "avro/payment.avsc": avro("Payment", total="Money"),
            "avro/types/money.avsc": avro("Money", amount="long"),
            "proto/cart.proto": proto("message Cart { repeated string skus = 1; }"),
            "renovate.json": '{"$schema": "https://docs.example.com/renovate-schema.json"}',
            "chart/values.schema.json": order(replicas="integer"),
            "tests/order.schema.json": order(id="string"),
            "models/schema.yml": "version: 2\nmodels: []\n",
        }
    )
    assert repo.fields() == {
        "order": ["id"],
        "shop.Payment": ["total", "total.amount"],
        "shop.Money": ["amount"],
        "shop.Cart": ["skus"],
    }
    assert repo.scan()["blind_spots"] == []


def test_two_files_that_define_one_name_stay_apart(repo):
    repo.commit({"v1/order.avsc": avro("Order", id="int")})
    repo.write({"v2/order.avsc": avro("Order", id="string")})
    assert repo.verdict() == []
    assert set(repo.fields()) == {"v1.order.shop.Order", "v2.order.shop.Order"}


def test_a_moved_file_is_still_compared(repo):
    repo.commit({"a/order.schema.json": order(id="string", note="string")})
    repo.write({"a/order.schema.json": None, "b/order_placed.schema.json": order(id="string", note="string")})
    assert repo.verdict() == []
    repo.write({"b/order_placed.schema.json": order(id="integer", note="string")})
    assert subjects(repo) == ["error schema-incompatible order_placed.id"]


def test_a_message_is_followed_to_another_file(repo):
    cart = "message Cart { Item item = 1; }"
    repo.commit({"proto/shop/cart.proto": proto(cart + "message Item { int64 count = 1; }")})
    repo.write({"proto/shop/cart.proto": proto(f'import "shop/item.proto"; {cart}')})
    repo.write({"proto/shop/item.proto": proto("message Item { int64 count = 1; }")})
    assert repo.verdict() == []
    repo.commit().edit("proto/shop/item.proto", "int64", "int32")
    [finding] = repo.check()["findings"]
    assert (finding["asset"], [one["name"] for one in finding["downstream"]]) == ("schema:shop.Item", ["shop.Cart"])


def test_a_change_in_a_file_that_is_no_schema_by_itself(repo):
    repo.commit(
        {"order.schema.json": '{"properties": {"id": {"$ref": "parts/id.json"}}}', "parts/id.json": '{"maxLength": 9}'}
    )
    assert repo.verdict() == []
    repo.edit("parts/id.json", "9", "5")
    assert subjects(repo) == ["error schema-incompatible order.id"]


def test_the_mode_at_the_base_holds(repo):
    repo.commit({"a.proto": proto("message M { int32 a = 1; }")})
    repo.write({"a.proto": proto("// x-compatibility: BACKWARD\nmessage M { int64 a = 1; }")})
    assert subjects(repo) == ["error schema-incompatible shop.M.a"]
    repo.commit({"a.proto": proto("// x-compatibility: BACKWARD\nmessage M { int32 a = 1; }")})
    assert repo.edit("a.proto", "int32", "int64").verdict() == []


def test_a_chain_of_valid_steps_names_the_version_that_it_breaks(repo, tmp_path):
    first = repo.commit({"a.proto": proto("message M { string a = 1; int64 b = 2; }")}).git("rev-parse", "HEAD")
    repo.commit({"a.proto": proto("message M { string a = 1; }")})
    reused = {"a.proto": proto("message M { string a = 1; int64 c = 2; }")}
    [finding] = repo.write(reused).check()["findings"]
    assert f"since commit {first[:7]}: number 2 was `b`" in finding["message"]

    repo.git("clone", "-q", "--depth", "1", f"file://{repo.root}", str(tmp_path / "shallow"))
    [spot] = Repo(tmp_path / "shallow").write(reused).check()["blind_spots"]
    assert "history is cut short" in spot["reason"]

    # Once it is at the base, it is no later change's doing.
    assert repo.commit().edit("a.proto", "}", "bool d = 3; }").verdict() == []


def test_a_schema_that_breaks_or_goes(repo):
    repo.commit({"events/order.json": order(id="string"), "cart.avsc": avro("Cart", id="int")})
    repo.write({"events/order.json": order(id="string")[:-3], "cart.avsc": None})
    assert subjects(repo) == ["error compatibility-undecided order", "warning schema-incompatible shop.Cart"]


def test_what_is_not_read_is_said(repo):
    repo.commit(
        {"a.schema.json": '{"$ref": "https://schemas.invalid/b.json"}', "b.avdl": "protocol P {}", "c.proto": "mesage"}
    )
    assert sorted(spot["at"]["path"] for spot in repo.scan()["blind_spots"]) == ["a.schema.json", "b.avdl", "c.proto"]


def test_a_waiver_lets_a_break_through(repo, monkeypatch):
    monkeypatch.setenv("DOWNWIND_NOW", "2030-01-01T00:00:00Z")
    repo.commit({"cart.avsc": avro("Cart", id="int")}).write({"cart.avsc": avro("Cart", id="long")})
    waiver = "{rule: schema-incompatible, asset: Cart, field: id, reason: agreed, by: ann, expires: 2030-01-20}"
    repo.write({"downwind-waivers.yaml": f"format: 1\nwaivers:\n  - {waiver}\n"})
    assert subjects(repo) == ["warning schema-incompatible shop.Cart.id"]


def test_a_warm_check_of_unchanged_schemas_loads_no_parser(repo):
    repo.commit({"order.json": order(id="string"), "cart.avsc": avro("Cart", id="int")}).check()
    heavy = "{'jsonschema_rs', 'downwind.schemas.avro.model', 'downwind.schemas.documents'}"
    script = f"import sys; from downwind.cli.main import main; main(['check']); print({heavy} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", script], cwd=repo.root, capture_output=True, text=True, check=True)
    assert done.stdout.endswith("set()\n")


def test_a_break_is_named_after_the_file_that_holds_it(repo):
    repo.commit({"copy.schema.json": '{"$ref": "order.json"}', "order.json": order(id="string")})
    assert subjects(repo.edit("order.json", "string", "integer")) == ["error schema-incompatible order.id"]
