"""Libraries that carry data and are not read. A service that uses one gets a blind spot."""

from downwind.sources.code.java.hooks import HOOKS

HOOKS.unread("MyBatis-Plus", r"com\.baomidou|tk\.mybatis")
HOOKS.unread("Spring Data JDBC", r"org\.springframework\.data\.(?:relational|jdbc|r2dbc)")
HOOKS.unread("Spring Cloud Stream", r"org\.springframework\.cloud\.stream")
HOOKS.unread("RabbitMQ", r"org\.springframework\.amqp|com\.rabbitmq")
HOOKS.unread("JMS", r"(?:javax|jakarta)\.jms|org\.springframework\.jms")
HOOKS.unread(
    "AWS messaging", r"(?:software\.amazon\.awssdk|com\.amazonaws)\.services\.(?:sqs|sns|kinesis)|io\.awspring"
)
HOOKS.unread("Flink", r"org\.apache\.flink")
HOOKS.unread("Spark", r"org\.apache\.spark")
HOOKS.unread("MyBatis Dynamic SQL", r"org\.mybatis\.dynamic")
HOOKS.unread("Querydsl SQL", r"com\.querydsl\.sql")
HOOKS.unread("Reactor Kafka", r"reactor\.kafka\.receiver")
HOOKS.unread("Micronaut", r"io\.micronaut\.(?:configuration\.kafka|data)")
HOOKS.unread("Vert.x's clients", r"io\.vertx\.(?:kafka|sqlclient)")
HOOKS.unread("Pulsar", r"org\.(?:apache|springframework)\.pulsar")
HOOKS.unread("Pub/Sub", r"com\.google\.cloud\.(?:spring\.)?pubsub")
