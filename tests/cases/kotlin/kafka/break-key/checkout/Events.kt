package checkout

import org.springframework.kafka.core.KafkaTemplate

@Serializable
data class OrderPlaced(val accountId: String)

class Events(private val kafka: KafkaTemplate<String, String>) {
    fun send(placed: OrderPlaced) = kafka.send("orders", Json.encodeToString(placed))
}
