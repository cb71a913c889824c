"""What code needs of a field beside its name: its values, and its type where the code has none."""

import pytest
import yaml

SEND = """
import enum, typing
from kafka import KafkaProducer
from pydantic import BaseModel

class Tone(str, enum.Enum):
    LOUD = "loud"
    SOFT = "soft"

class Alarm(BaseModel):
    bed: str
    level: int
    beds: list[str]
    tone: Tone
    ward: typing.Literal["east", "west"]

def ring(alarm: Alarm):
    KafkaProducer().send("alarms", alarm.model_dump_json().encode())
"""
WATCH = """
import json
from kafka import KafkaConsumer

def watch():
    for message in KafkaConsumer("alarms"):
        alarm = json.loads(message.value)
        {}
"""
LEVEL, BED = ("level: int", "level: str"), ("bed: str", "bed: int")


def rules(repo):
    return "; ".join(f"{one['level']} {one['rule']}" for one in repo.check()["findings"])


@pytest.mark.parametrize(
    ("use", "edit", "expected"),
    [
        ('print(alarm["level"] <= 2)', LEVEL, "error type-changed"),
        ('print(alarm.get("level", 0) / 10)', LEVEL, "error type-changed"),
        ('print(int(alarm["level"]) <= 2, alarm["level"])', LEVEL, ""),
        ('print(alarm["level"] <= 2)', ("level: int", "level: float"), ""),
        ('print(alarm["bed"].upper())', BED, "error type-changed"),
        ('print("bed " + alarm["bed"])', BED, "error type-changed"),
        ("print(str(alarm['bed']).upper(), f'{alarm[\"bed\"]}'.upper())", BED, ""),
        ('print(alarm["bed"].upper() if isinstance(alarm["bed"], str) else "")', BED, ""),
        ('print(alarm["beds"][0].upper())', ("beds: list[str]", "beds: int"), "error type-changed"),
        ('print(alarm["tone"] == "loud")', ('"loud"', '"shrill"'), "error value-removed"),
        ('print(alarm["tone"] in ("loud", "shrill"))', ('"loud"', '"shrill"'), ""),
        ('print(alarm["tone"] == "soft")', ('"loud"', '"shrill"'), ""),
        ('match alarm["ward"]:\n            case "east": print(1)', ('"east"', '"north"'), "error value-removed"),
    ],
)
def test_a_consumer_with_no_types(repo, use, edit, expected):
    repo.commit(
        {"ward/pyproject.toml": "", "ward/send.py": SEND, "desk/pyproject.toml": "", "desk/watch.py": WATCH.format(use)}
    )
    assert rules(repo.edit("ward/send.py", *edit)) == expected


DJANGO = {
    "manage.py": "import django",
    "claims/__init__.py": "",
    "claims/models.py": """
        from django.db import models

        class Stage(models.TextChoices):
            OPEN = "open"
            SETTLED = "settled"

        class Claim(models.Model):
            stage = models.CharField(max_length=20, choices=Stage.choices)
            total = models.IntegerField()
    """,
}


@pytest.mark.parametrize(
    ("use", "expected"),
    [
        ('Claim.objects.filter(stage="settled")', "error value-removed"),
        ('Claim.objects.exclude(Q(stage__in=["open", "settled"]))', "error value-removed"),
        ('Claim.objects.get(pk=1).stage != "settled"', "error value-removed"),
        ("Claim.objects.filter(stage=Stage.SETTLED)", ""),
        ('Claim.objects.filter(stage__startswith="settled")', ""),
    ],
)
def test_a_django_choice(repo, use, expected):
    view = f"from django.db.models import Q\nfrom claims.models import Claim, Stage\n\ndef view():\n    return {use}\n"
    repo.commit(DJANGO | {"claims/views.py": view})
    assert rules(repo.edit("claims/models.py", '"settled"', '"paid"')) == expected


def test_arithmetic_on_a_row_needs_a_number(repo):
    view = "from claims.models import Claim\n\ndef view():\n    return Claim.objects.get(pk=1).total / 100\n"
    repo.commit(DJANGO | {"claims/views.py": view})
    assert "error" not in rules(repo.edit("claims/models.py", "IntegerField", "FloatField"))
    assert rules(repo.edit("claims/models.py", "FloatField", "TextField")) == "error type-changed"


SENDER = """
import { Kafka } from "kafkajs";
import { z } from "zod";
%s
export async function ring(alarm: Alarm) {
  await new Kafka({}).producer().send({ topic: "alarms", messages: [{ value: JSON.stringify(alarm) }] });
}
"""
ENTITY = """
import jakarta.persistence.*;
@Entity @Table(name = "alarms")
public class Alarm {
  @Id Long id;
  @Enumerated(EnumType.STRING) Tone tone;
  enum Tone { loud, soft }
}
"""
GO = """
package main
import ("encoding/json"; kafka "github.com/segmentio/kafka-go")
type Tone string
const (
    A Tone = "loud"
    B Tone = "soft"
)
type Alarm struct { Tone Tone `json:"tone"` }
func Ring(w *kafka.Writer, alarm Alarm) {
    body, _ := json.Marshal(alarm)
    w.WriteMessages(nil, kafka.Message{Topic: "alarms", Value: body})
}
"""
BUILDS = """
import org.apache.kafka.clients.producer.*;
class Bell {
  KafkaProducer<String, Rung> producer;
  void ring(Tone tone) { producer.send(new ProducerRecord<>("alarms", Rung.newBuilder().setTone(tone).build())); }
}
"""
AVRO = """{"type": "record", "name": "Rung", "fields": [
  {"name": "tone", "type": {"type": "enum", "name": "Tone", "symbols": ["loud", "soft"]}}]}"""
PROTO = 'syntax = "proto3";\nenum Tone { none = 0; loud = 1; soft = 2; }\nmessage Rung { Tone tone = 1; }'
READS_TABLE = {"job.sql": "select id from alarms where tone = 'loud';"}
READS_TOPIC = {"desk/pyproject.toml": "", "desk/watch.py": WATCH.format('print(alarm["tone"] == "loud")')}


@pytest.mark.parametrize(
    ("path", "text", "reader"),
    [
        ("web/send.ts", SENDER % 'interface Alarm { tone: "loud" | "soft" }', READS_TOPIC),
        ("web/send.ts", SENDER % 'enum Tone { A = "loud", B = "soft" }\ninterface Alarm { tone: Tone }', READS_TOPIC),
        ("web/send.ts", SENDER % 'const S = z.object({ tone: z.enum(["loud", "soft"]) });\ntype Alarm = z.infer<typeof S>;', READS_TOPIC),
        ("schema.prisma", 'enum Tone {\n  A @map("loud")\n  soft\n}\nmodel alarms {\n  id Int @id\n  tone Tone\n}\n', READS_TABLE),
        ("src/Alarm.java", ENTITY, READS_TABLE),
        ("bell/main.go", GO, READS_TOPIC | {"bell/go.mod": "module bell"}),
        ("bell/rung.avsc", AVRO, READS_TOPIC | {"bell/Bell.java": BUILDS}),
        ("bell/rung.proto", PROTO, READS_TOPIC | {"bell/Bell.java": BUILDS}),
    ],
)  # fmt: skip
def test_the_enums_of_other_languages(repo, path, text, reader):
    repo.commit({path: text, "web/package.json": "{}"} | reader)
    assert "value-removed" not in rules(repo.edit(path, "soft", "mild"))
    assert "error value-removed" in rules(repo.edit(path, "loud", "shrill"))


@pytest.mark.parametrize(
    "code",
    [
        """
        from django.db import models
        class Claim(models.Model):
            ref = models.CharField(max_length=9, unique=True)
            tag = models.CharField(max_length=8, unique=True)
        def save(rows):
            Claim.objects.bulk_create(rows, update_conflicts=True, unique_fields=["ref"], update_fields=["tag"])
        """,
        """
        from sqlalchemy import Column, Integer, String
        from sqlalchemy.dialects.postgresql import insert
        from sqlalchemy.orm import declarative_base
        class Claim(declarative_base()):
            __tablename__ = "claims"
            id = Column(Integer, primary_key=True)
            ref = Column(String(9), info=9, unique=True)
            tag = Column(String(8), info=8, unique=True)
        def save(session):
            session.execute(insert(Claim).values(ref="a").on_conflict_do_nothing(index_elements=[Claim.ref]))
        """,
    ],
)
def test_an_upsert_in_an_orm_needs_its_key(repo, code):
    repo.commit({"manage.py": "", "claims/__init__.py": "", "claims/models.py": code})
    assert rules(repo.edit("claims/models.py", "8, unique=True", "8")) == ""
    assert rules(repo.edit("claims/models.py", "9, unique=True", "9")) == "error key-removed"


SEATS = """
    from django.db import models
    class Hall(models.Model):
        pass
    class Seat(models.Model):
        hall = models.ForeignKey(Hall, models.CASCADE)
        row = models.IntegerField()
        tag = models.TextField()
        class Meta:
            unique_together = ("hall", "row")
    def save(rows):
        Seat.objects.bulk_create(rows, update_conflicts=True, unique_fields=["hall", "row"], update_fields=["tag"])
"""


@pytest.mark.parametrize(
    ("meta", "expected"),
    [
        ('unique_together = [("hall", "tag"), ("row", "hall")]', ""),
        ('constraints = [models.UniqueConstraint(fields=["hall", "row"], name="one")]', ""),
        ('unique_together = ("hall", "row", "tag")', "error key-removed"),
        ('constraints = [models.UniqueConstraint(fields=["hall", "row"], condition=models.Q(tag=""))]', "error key-removed"),
        ('constraints = [models.Index(fields=["hall", "row"])]', "error key-removed"),
    ],
)  # fmt: skip
def test_an_upsert_needs_a_key_of_several_fields(repo, meta, expected):
    repo.commit({"manage.py": "", "seats/__init__.py": "", "seats/models.py": SEATS})
    assert rules(repo.edit("seats/models.py", 'unique_together = ("hall", "row")', meta)) == expected


def test_a_key_of_several_fields_goes_into_a_contract(repo):
    repo.commit({"manage.py": "", "seats/__init__.py": "", "seats/models.py": SEATS})
    repo.run("infer", "seats_seat", "-o", repo.root / "seat.odcs.yaml")
    (rule,) = yaml.safe_load((repo.root / "seat.odcs.yaml").read_text())["schema"][0]["quality"]
    assert (rule["metric"], rule["arguments"]["properties"]) == ("duplicateValues", ["hall_id", "row"])
