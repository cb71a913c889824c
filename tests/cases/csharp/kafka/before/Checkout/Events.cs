using Confluent.Kafka;

namespace Checkout;

public class Events(IProducer<Null, string> producer)
{
    static readonly JsonSerializerOptions Json = new() { PropertyNamingPolicy = JsonNamingPolicy.SnakeCaseLower };

    public Task Send(OrderPlaced placed) =>
        producer.ProduceAsync("orders", new Message<Null, string> { Value = JsonSerializer.Serialize(placed, Json) });
}
