"""Libraries that carry data and are not read. A service that uses one gets a blind spot."""

from downwind.sources.code.typescript.hooks import HOOKS

HOOKS.unread("Sequelize", r"sequelize(?:-typescript)?$")
HOOKS.unread("Objection", r"objection$")
HOOKS.unread("Bookshelf", r"bookshelf$")
HOOKS.unread("MikroORM", r"@mikro-orm/")
HOOKS.unread("Supabase", r"@supabase/(?:supabase-js|ssr)")
HOOKS.unread("node-rdkafka", r"(?:node-rdkafka|kafka-node)$")
HOOKS.unread("RabbitMQ", r"amqplib")
HOOKS.unread("NATS", r"nats$|node-nats-streaming|@nats-io/")
HOOKS.unread("Pub/Sub", r"@google-cloud/pubsub")
