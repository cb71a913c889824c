"""Libraries that carry data and are not read. A service that uses one gets a blind spot."""

from downwind.sources.code.python.hooks import HOOKS

HOOKS.unread("Peewee", r"peewee\b")
HOOKS.unread("Tortoise ORM", r"tortoise\b")
HOOKS.unread("Pony", r"pony\.orm")
HOOKS.unread("Piccolo", r"piccolo\b")
HOOKS.unread("the ormar ORM", r"ormar\b")
HOOKS.unread("PyPika", r"pypika\b")
HOOKS.unread("Ibis", r"ibis\b")
HOOKS.unread("Supabase", r"supabase\b")
HOOKS.unread("Faust", r"faust\b")
HOOKS.unread("Quix Streams", r"quixstreams\b")
HOOKS.unread("Flink", r"pyflink\b")
HOOKS.unread("Beam", r"apache_beam\b")
HOOKS.unread("RabbitMQ", r"(?:aio_)?pika\b")
HOOKS.unread("NATS", r"nats\b")
HOOKS.unread("Pulsar", r"pulsar\b")
HOOKS.unread("Azure messaging", r"azure\.(?:servicebus|eventhub)")
