"""Libraries that carry data and are not read. A service that uses one gets a blind spot."""

from downwind.sources.code.csharp.hooks import HOOKS

HOOKS.unread("Entity Framework 6", r"System\.Data\.Entity")
HOOKS.unread("NHibernate", r"NHibernate|FluentNHibernate")
HOOKS.unread("LINQ to DB", r"LinqToDB")
HOOKS.unread("FluentMigrator", r"FluentMigrator")
HOOKS.unread("Marten", r"Marten")
HOOKS.unread("MassTransit", r"MassTransit")
HOOKS.unread("NServiceBus", r"NServiceBus")
HOOKS.unread("KafkaFlow", r"KafkaFlow")
HOOKS.unread("RabbitMQ", r"RabbitMQ\.Client")
HOOKS.unread("Azure messaging", r"Azure\.Messaging")
HOOKS.unread("AWS messaging", r"Amazon\.(?:SQS|SimpleNotificationService|Kinesis)")
