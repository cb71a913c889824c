"""Passing any of the evaluator's caps is a blind spot, and one that could hide a change is shown."""

import pytest
from downwind.sources.code import caps

CAPS = {name: cap for name, cap in vars(caps).items() if isinstance(cap, caps.Cap)}
PYTHON = """
import json
from typing import Optional
from kafka import KafkaConsumer, KafkaProducer
A = "boat"
B = A + "."
C = B + "moored"
client = None
def start():
    global client
    client = KafkaProducer()
def restart():
    global client
    client = KafkaProducer()
class One:
    def announce(self, x): KafkaProducer().send(C, json.dumps(x))
class Two:
    def announce(self, x): KafkaProducer().send(C, json.dumps(x))
def outer(sink, x): sink.announce(x)
def f(sink, size: Optional[list[Optional[int]]]):
    def first(): ...
    def second(): ...
    for message in KafkaConsumer("boat.seen"):
        seen = json.loads(message.value)
        out = {**seen["a"], **seen["b"]} if size else {}
        out["sum"] = seen["hull"]["length"] + seen["width"]
        out["deep"] = {"er": {"est": [*[1, 2]]}}
        outer(sink, out)
        client.send(C, json.dumps({"a": 1}))
"""
MAPPER = """<mapper namespace="yard.BoatMapper"><select id="f">select id from boats where
<choose><when test="a">id = 1</when><otherwise>id = 2</otherwise></choose></select></mapper>"""
FILES = {
    "send.py": PYTHON,
    "yard/BoatMapper.java": "package yard;\nimport org.apache.ibatis.annotations.Mapper;\n@Mapper interface BoatMapper { int f(); }",
    "yard/BoatMapper.xml": MAPPER,
}


def limits(repo):
    return {spot["reason"] for spot in repo.scan()["blind_spots"] if spot["cause"] == "limit"}


def test_ordinary_code_passes_no_cap(repo):
    assert limits(repo.commit(FILES)) == set()


@pytest.mark.parametrize("name", CAPS)
def test_a_cap_that_is_passed(repo, monkeypatch, name):
    monkeypatch.setattr(CAPS[name], "most", 1)
    assert CAPS[name].reason in limits(repo.commit(FILES))


READER = """
import json, vendor
from kafka import KafkaConsumer
def take():
    for message in KafkaConsumer("boat.moored"):
        vendor.forward(json.loads(message.value))



def other():
    return 1
"""
SENDER = (
    "import json\nfrom kafka import KafkaProducer\ndef f(): KafkaProducer().send('boat.moored', json.dumps({'a': 1}))"
)


def near(repo, *args):
    return [(one["cause"], one["hides"]) for one in repo.check(*args)["blind_spots"] if one["near_change"]]


def test_a_blind_spot_is_near_the_changes_that_it_could_hide(repo):
    repo.commit({"take.py": READER, "send.py": SENDER})
    assert near(repo.edit("take.py", "return 1", "return 2")) == []
    assert not repo.check("--strict")["ok"]
    hidden = [("unfollowed", ["kafka:boat.moored"])]
    assert near(repo.commit().edit("take.py", "def take():", "def take(again):")) == hidden
    assert near(repo.commit().edit("send.py", "'a'", "'b'")) == hidden


def test_repeats_are_folded(repo):
    repo.commit({"send.py": SENDER, **{f"take{number}.py": READER for number in range(3)}})
    out = repo.edit("send.py", "'a'", "'b'").run("check").out
    assert (out.count("is handed to `forward`"), out.count("(and at 2 more places)")) == (1, 1)


def test_a_type_that_holds_itself_passes_no_cap(repo):
    fields = "".join(f"  f{number}: Node;\n" for number in range(6))
    send = "await new Kafka({}).producer().send({ topic: 'nodes', messages: [{ value: JSON.stringify(x) }] })"
    code = f"import {{ Kafka }} from 'kafkajs';\ninterface Node {{\n{fields}}}\nasync function f(x: Node & {{ id: number }}) {{ {send} }}"
    assert "id" in repo.commit({"package.json": "{}", "send.ts": code}).fields()["nodes"]
    assert limits(repo) == set()
