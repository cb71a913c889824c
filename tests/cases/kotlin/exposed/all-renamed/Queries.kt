package shop

fun notes() = Orders.selectAll().map { it[Orders.remark] }

fun order(text: String) = Orders.insert { it[remark] = text }

fun refund(text: String) = Refunds.insert { it[note] = text }
