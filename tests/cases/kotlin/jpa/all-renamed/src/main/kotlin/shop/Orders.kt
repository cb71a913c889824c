package shop

import org.springframework.data.jpa.repository.JpaRepository

interface OrderRepository : JpaRepository<Order, Long> {
    fun findByRemark(text: String): Order?
}

data class Draft(val note: String)

class Orders(private val orders: OrderRepository) {
    fun place(draft: Draft) {
        val text = draft.note.trim()
        orders.save(Order(id = 1, remark = text, total = 0))
    }

    fun clear(id: Long) = orders.getReferenceById(id).apply { remark = "" }
}
