package mailer

import org.springframework.kafka.annotation.KafkaListener

data class Placed(val userId: String?)

class Mailer {
    @KafkaListener(topics = ["orders"])
    fun on(placed: Placed) = println(placed.userId)
}
