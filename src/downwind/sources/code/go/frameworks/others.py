"""Libraries that carry data and are not read. A service that uses one gets a blind spot."""

from downwind.sources.code.go.hooks import HOOKS

HOOKS.unread("ent", r"entgo\.io/ent")
HOOKS.unread("Bun", r"github\.com/(?:uptrace/bun|go-pg/pg)")
HOOKS.unread("XORM", r"xorm\.io/xorm")
HOOKS.unread("pop", r"github\.com/gobuffalo/pop")
HOOKS.unread("Squirrel", r"github\.com/\w+/squirrel")
HOOKS.unread("goqu", r"github\.com/doug-martin/goqu")
HOOKS.unread("Watermill", r"github\.com/ThreeDotsLabs/watermill")
HOOKS.unread("JetStream", r"github\.com/nats-io/(?:nats\.go/jetstream|stan)")
HOOKS.unread("RabbitMQ", r"github\.com/(?:rabbitmq|streadway)/amqp")
HOOKS.unread("Pub/Sub", r"cloud\.google\.com/go/pubsub")
HOOKS.unread("go-sqlbuilder", r"github\.com/huandu/go-sqlbuilder")
HOOKS.unread("SQLBoiler", r"github\.com/\w+/sqlboiler|github\.com/stephenafamo/bob")
HOOKS.unread("Jet", r"github\.com/go-jet/jet")
HOOKS.unread("dbx", r"github\.com/(?:pocketbase/dbx|go-ozzo/ozzo-dbx|gocraft/dbr|upper/db)")
