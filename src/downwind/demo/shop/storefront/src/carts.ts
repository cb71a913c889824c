import { Kafka } from "kafkajs";
import { z } from "zod";

const CartAbandoned = z.object({
  cart_id: z.string(),
  email: z.email(),
  total_cents: z.int(),
});

const producer = new Kafka({ brokers: [process.env.KAFKA_BROKERS!] }).producer();

export async function cartAbandoned(cart: z.input<typeof CartAbandoned>) {
  const value = JSON.stringify(CartAbandoned.parse(cart));
  await producer.send({ topic: "cart.abandoned", messages: [{ value }] });
}
