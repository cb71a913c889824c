package shop

fun notes() = Orders.selectAll().map { it[Orders.note] }

fun order(text: String) = Orders.insert { it[note] = text }

fun refund(text: String) = Refunds.insert { it[note] = text }
