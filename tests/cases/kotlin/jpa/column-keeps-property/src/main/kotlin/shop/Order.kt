package shop

import jakarta.persistence.*

@Entity
@Table(name = "orders")
class Order(
    @Id val id: Long,
    @Column(name = "remark") var note: String,
    var total: Long,
) {
    fun summary() = "$id: $note"
}
