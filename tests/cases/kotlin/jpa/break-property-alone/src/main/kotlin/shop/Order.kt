package shop

import jakarta.persistence.*

@Entity
@Table(name = "orders")
class Order(
    @Id val id: Long,
    @Column(name = "note") var remark: String,
    var total: Long,
) {
    fun summary() = "$id: $remark"
}
