import jakarta.persistence.*

enum class State { OPEN, PAID }

enum class Speed { SLOW, FAST }

@Entity
@Table(name = "orders")
class Order(
    @Id val id: Long,
    @Enumerated(EnumType.STRING) var state: State,
    var speed: Speed,
)
