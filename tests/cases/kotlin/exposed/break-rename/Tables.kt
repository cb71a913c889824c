package shop

import org.jetbrains.exposed.dao.id.IntIdTable

object Orders : IntIdTable("orders") {
    val remark = text("remark")
}

object Refunds : IntIdTable("refunds") {
    val note = text("note")
}
