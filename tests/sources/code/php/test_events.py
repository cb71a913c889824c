import pytest

from support import reads, sent

HEAD = "<?php\nuse Junges\\Kafka\\{Facades\\Kafka, Message\\Message};\nuse Segment\\Segment;\n"
CONFIG = {"config/bus.php": "<?php return ['topics' => ['fired' => env('FIRED_TOPIC', 'fired')]];"}


@pytest.mark.parametrize(
    "code",
    [
        "Kafka::publish()->onTopic('fired')->withBodyKey('id', 1)->withBodyKey('peak', 2)->send();",
        "Kafka::publishOn(config('bus.topics.fired'))->withMessage(new Message(body: compact('id', 'peak')))->send();",
        """
        $body = ['id' => 1];
        $body['peak'] = 2;
        (new RdKafka\\Producer)->newTopic('fired')->produce(0, 0, json_encode($body));
        """,
        """
        class Fired { function __construct(public int $id, public int $peak) {} }
        class Bus {
            const FIRED = 'fired';
            function __construct(private RdKafka\\Producer $producer) {}
            function send(string $topic, $event) { $this->producer->newTopic($topic)->produce(0, 0, json_encode($event)); }
        }
        class Job { function handle(Bus $bus) { $bus->send(Bus::FIRED, new Fired(1, 2)); } }
        """,
    ],
)
def test_sends(repo, code):
    assert sent(repo.commit(CONFIG | {"app/job.php": HEAD + code})) == {"kafka:fired": {"id", "peak"}}


def test_segment(repo):
    code = "Segment::track(['userId' => 1, 'event' => 'Kiln Fired', 'properties' => ['peak' => 2]]);"
    assert sent(repo.commit({"app/job.php": HEAD + code})) == {"segment:kiln_fired": {"user_id", "peak"}}


@pytest.mark.parametrize(
    "code",
    [
        "Kafka::consumer(['fired'])->withMaxMessages(1)->withHandler(fn ($one) => $one->getBody()['peak'])->build();",
        """
        class Handler { function __invoke($message) { return data_get($message->getBody(), 'peak'); } }
        Kafka::consumer()->subscribe('fired')->withHandler(new Handler)->build()->consume();
        """,
        """
        $consumer = new RdKafka\\KafkaConsumer($conf);
        $consumer->subscribe(['fired']);
        while (true) { echo json_decode($consumer->consume(1000)->payload)->peak; }
        """,
    ],
)
def test_reads(repo, code):
    assert reads(repo.commit({"app/consumer.php": HEAD + code})) == {"fired.peak"}
