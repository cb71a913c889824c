import pytest

from support import blocked, reads, sent

KAFKA = {"Gemfile": "", "config/kafka.rb": "KAFKA = Kafka.new(['localhost'])\nSegment::Analytics.new\n"}


@pytest.mark.parametrize(
    "code",
    [
        "Karafka.producer.produce_async(topic: 'fired', payload: { id: 1, peak: 2 }.to_json)",
        "Karafka.producer.produce_many_sync(xs.map { |x| { topic: 'fired', payload: JSON.dump(id: x, peak: 2) } })",
        "KAFKA.deliver_message(JSON.generate({ id: 1 }.merge(peak: 2)), topic: ENV.fetch('TOPIC', 'fired'))",
        "body = { 'id' => 1 }; body['peak'] = 2; DeliveryBoy.deliver(body.to_json, topic: 'fired')",
        "Fired = Data.define(:id, :peak)\nKAFKA.producer.produce(Fired.new(id: 1, peak: 2).to_h.to_json, topic: 'fired')",
        """
        module Bus
          def self.publish(topic, body) = Karafka.producer.produce_sync(topic:, payload: body.to_json)
        end
        class Job
          TOPIC = "fired".freeze
          def perform(id) = Bus.publish(TOPIC, id:, peak: 2)
        end
        """,
    ],
)
def test_sends(repo, code):
    assert sent(repo.commit(KAFKA | {"app/job.rb": code})) == {"kafka:fired": {"id", "peak"}}


def test_segment(repo):
    code = "Analytics.track(user_id: 1, event: 'Kiln Fired', properties: { peak: 2 })"
    assert sent(repo.commit(KAFKA | {"app/job.rb": code})) == {"segment:kiln_fired": {"user_id", "peak"}}


@pytest.mark.parametrize(
    "code",
    [
        """
        class App < Karafka::App
          routes.draw do
            consumer_group(:all) { topic(:fired) { consumer FiredConsumer } }
            topic(:other) { consumer OtherConsumer }
          end
        end
        class FiredConsumer < Karafka::BaseConsumer
          def consume = messages.each { |message| store(message.payload) }
          def store(event) = event.fetch("peak")
        end
        """,
        """
        class FiredConsumer < Racecar::Consumer
          subscribes_to "fired"
          def process(message) = JSON.parse(message.value, symbolize_names: true)[:peak]
        end
        """,
        """
        consumer = KAFKA.consumer(group_id: "a")
        consumer.subscribe("fired")
        consumer.each_message do |message|
          case JSON.parse(message.value).symbolize_keys
          in { peak: } then peak
          end
        end
        """,
    ],
)
def test_reads(repo, code):
    assert reads(repo.commit(KAFKA | {"app/consumer.rb": code})) == {"fired.peak"}


def test_a_renamed_key_breaks_its_consumer(repo):
    send = "KAFKA.deliver_message({ id: 1, peak: 2 }.to_json, topic: 'fired')\n"
    take = "KAFKA.each_message(topic: 'fired') do |message|\n  JSON.parse(message.value).dig('peak')\nend\n"
    repo.commit(KAFKA | {"app/send.rb": send, "app/take.rb": take})
    assert blocked(repo.edit("app/send.rb", "id:", "key:")) == set()
    assert blocked(repo.edit("app/send.rb", "peak", "top")) == {"app/take.rb:2"}
