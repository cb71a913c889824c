"""Every producer's language against every consumer's. Each file marks with `HERE` the line that a finding must name."""

import itertools

import pytest

# For each language: its files, and the edits that rename the wire name, rename only the attribute, and retype a key.
PRODUCERS = {
    "python": (
        {
            "shop/pyproject.toml": "",
            "shop/events.py": """
                from confluent_kafka import Producer
                from pydantic import BaseModel, Field

                class Placed(BaseModel):
                    buyer: int = Field(serialization_alias="user_id")  # HERE
                    total: int
                    note: str

                def announce(order):
                    event = Placed(buyer=order.owner, total=order.sum, note=order.text)
                    Producer({}).produce("orders", event.model_dump_json(by_alias=True))
                """,
        },
        ("total: int", "total: list[int]"),
        ("    note: str\n", ""),
    ),
    "typescript": (
        {
            "shop/package.json": "{}",
            "shop/events.ts": """
                import { Kafka } from "kafkajs";

                interface Order { buyer: number; total: number; text: string }
                const producer = new Kafka({ brokers: [] }).producer();

                export async function announce(order: Order) {
                  const event = {
                    user_id: order.buyer, // HERE
                    total: order.total,
                    note: order.text,
                  };
                  await producer.send({ topic: "orders", messages: [{ value: JSON.stringify(event) }] });
                }
                """,
        },
        ("total: order.total", "total: [order.total]"),
        ("    note: order.text,\n", ""),
    ),
    "go": (
        {
            "shop/go.mod": "module example.com/shop",
            "shop/events.go": """
                package shop

                import (
                    "context"
                    "encoding/json"

                    "github.com/segmentio/kafka-go"
                )

                type Placed struct {
                    Buyer int64 `json:"user_id"` // HERE
                    Total int64 `json:"total"`
                    Note string `json:"note"`
                }

                func Announce(ctx context.Context, w *kafka.Writer, owner int64) error {
                    data, err := json.Marshal(Placed{Buyer: owner})
                    if err != nil {
                        return err
                    }
                    return w.WriteMessages(ctx, kafka.Message{Topic: "orders", Value: data})
                }
                """,
        },
        ("Total int64", "Total []int64"),
        ('    Note string `json:"note"`\n', ""),
    ),
    "java": (
        {
            "shop/pom.xml": "",
            "shop/src/main/java/shop/Events.java": """
                package shop;

                import com.fasterxml.jackson.annotation.JsonProperty;
                import org.springframework.kafka.core.KafkaTemplate;

                public class Events {
                    record Placed(
                        @JsonProperty("user_id") long buyer, // HERE
                        String note,
                        long total) {}

                    private KafkaTemplate<String, Placed> kafka;

                    void announce(Placed event) {
                        kafka.send("orders", String.valueOf(event.buyer()), event);
                    }
                }
                """,
        },
        ("long total", "List<Long> total"),
        ("        String note,\n", ""),
    ),
}
# Each declares `user_id`, `total` and `note`, and uses only the first.
CONSUMERS = {
    "python": {
        "bank/pyproject.toml": "",
        "bank/consume.py": """
            from kafka import KafkaConsumer
            from pydantic import BaseModel

            class Order(BaseModel):
                user_id: int  # HERE
                total: float  # TYPE

            for message in KafkaConsumer("orders"):
                print(Order.model_validate_json(message.value).user_id)
            """,
    },
    "typescript": {
        "bank/package.json": "{}",
        "bank/consume.ts": """
            import { Kafka } from "kafkajs";
            import { z } from "zod";

            const Order = z.object({
              user_id: z.number(), // HERE
              total: z.number(), // TYPE
              note: z.string().optional(),
            });
            const consumer = new Kafka({ brokers: [] }).consumer({ groupId: "bank" });
            await consumer.subscribe({ topics: ["orders"] });
            await consumer.run({
              eachMessage: async ({ message }) => {
                const order = Order.parse(JSON.parse(message.value!.toString()));
                console.log(order.user_id);
              },
            });
            """,
    },
    "go": {
        "bank/go.mod": "module example.com/bank",
        "bank/consume.go": """
            package main

            import (
                "context"
                "encoding/json"
                "fmt"

                "github.com/segmentio/kafka-go"
            )

            type Order struct {
                Payer float64 `json:"user_id"`
                Total float64 `json:"total"` // TYPE
                Note string `json:"note"`
            }

            func main() {
                reader := kafka.NewReader(kafka.ReaderConfig{Topic: "orders"})
                for {
                    message, _ := reader.ReadMessage(context.Background())
                    var order Order
                    if err := json.Unmarshal(message.Value, &order); err != nil {
                        continue
                    }
                    fmt.Println(order.Payer) // HERE
                }
            }
            """,
    },
    "java": {
        "bank/pom.xml": "",
        "bank/src/main/resources/application.yml": "topics:\n  orders: orders\n",
        "bank/src/main/java/bank/Consume.java": """
            package bank;

            import com.fasterxml.jackson.annotation.JsonProperty;
            import lombok.Data;
            import org.springframework.kafka.annotation.KafkaListener;

            public class Consume {
                @Data
                static class Order {
                    @JsonProperty("user_id") private long payer;
                    private double total; // TYPE
                    private String note;
                }

                @KafkaListener(topics = "${topics.orders}")
                public void on(Order order) {
                    System.out.println(order.getPayer()); // HERE
                }
            }
            """,
    },
}
pairs = pytest.mark.parametrize(("producer", "consumer"), list(itertools.product(PRODUCERS, CONSUMERS)))


def marked(repo, files, mark):
    path = next(path for path, text in files.items() if mark in text)
    lines = (repo.root / path).read_text().splitlines()
    return {"path": path, "line": next(n for n, line in enumerate(lines, 1) if mark in line)}


def where(at):
    return {"path": at["path"], "line": at["line"]}


def start(repo, producer, consumer):
    files = PRODUCERS[producer][0]
    repo.commit(files | CONSUMERS[consumer])
    assert repo.scan()["blind_spots"] == []
    return marked(repo, files, "HERE")


@pairs
def test_a_changed_wire_name_fails(repo, producer, consumer):
    cause = start(repo, producer, consumer)
    report = repo.edit(cause["path"], "user_id", "account_id").check()
    (finding,) = report["findings"]
    assert (finding["level"], finding["rule"], finding["field"]) == ("error", "field-removed", "user_id")
    assert "renamed to `account_id`" in finding["message"] and where(finding["at"]) == cause
    assert [where(one["at"]) for one in finding["readers"]] == [marked(repo, CONSUMERS[consumer], "HERE")]


@pairs
def test_a_changed_attribute_name_passes(repo, producer, consumer):
    path = start(repo, producer, consumer)["path"]
    report = repo.edit(
        path, "Buyer" if producer == "go" else "buyer", "Client" if producer == "go" else "client"
    ).check()
    assert (report["findings"], report["blind_spots"]) == ([], [])


@pairs
def test_a_type_that_the_decoder_refuses_fails_though_the_key_is_not_used(repo, producer, consumer):
    path = start(repo, producer, consumer)["path"]
    errors = [one for one in repo.edit(path, *PRODUCERS[producer][1]).check()["findings"] if one["level"] == "error"]
    assert [(one["rule"], one["field"]) for one in errors] == [("type-changed", "total")]
    assert [where(one["at"]) for one in errors[0]["readers"]] == [marked(repo, CONSUMERS[consumer], "TYPE")]


@pairs
def test_a_key_that_is_only_declared_may_go(repo, producer, consumer):
    path = start(repo, producer, consumer)["path"]
    assert repo.edit(path, *PRODUCERS[producer][2]).verdict() == []


@pytest.mark.parametrize(
    "spelt", ["String(order.total)", "order.total.toString()", "`${order.total}`", "order.total.toFixed(2)"]
)
@pytest.mark.parametrize(("consumer", "level"), [("go", "error"), ("typescript", "error"), ("java", "warning")])
def test_a_number_that_becomes_a_string(repo, spelt, consumer, level):
    path = start(repo, "typescript", consumer)["path"]
    found = repo.edit(path, "total: order.total", f"total: {spelt}").check()["findings"]
    assert [one["level"] for one in found if one["rule"] == "type-changed"] == [level]


def test_a_topic_is_no_copy_of_one_that_ends_alike(repo):
    files = {path: text.replace('"orders"', '"orders.created"') for path, text in PRODUCERS["python"][0].items()}
    files |= {path: text.replace('"orders"', '"users.created"') for path, text in CONSUMERS["python"].items()}
    report = repo.commit(files).edit("shop/events.py", '"user_id"', '"buyer_id"').check()
    assert (report["findings"], report["blind_spots"]) == ([], [])
