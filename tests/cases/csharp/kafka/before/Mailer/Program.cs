using Confluent.Kafka;

using var consumer = new ConsumerBuilder<Ignore, string>(new ConsumerConfig()).Build();
consumer.Subscribe("orders");
while (true)
{
    var placed = JsonSerializer.Deserialize<Placed>(consumer.Consume().Message.Value);
    Console.WriteLine(placed.User);
}

record Placed([property: JsonPropertyName("user_id")] string User);
