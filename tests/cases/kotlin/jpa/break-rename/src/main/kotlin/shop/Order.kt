package shop

import jakarta.persistence.*

@Entity
@Table(name = "orders")
class Order(
    @Id val id: Long,
    var remark: String,
    var total: Long,
) {
    fun summary() = "$id: $note"
}
