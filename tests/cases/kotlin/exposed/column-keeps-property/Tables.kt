package shop

import org.jetbrains.exposed.dao.id.IntIdTable

object Orders : IntIdTable("orders") {
    val note = text("remark")
}

object Refunds : IntIdTable("refunds") {
    val note = text("note")
}
