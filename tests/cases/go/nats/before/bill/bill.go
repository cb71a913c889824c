package bill

import (
	"encoding/json"

	"github.com/nats-io/nats.go"
)

func Listen(conn *nats.Conn, charge func(int64)) {
	conn.Subscribe("orders", func(message *nats.Msg) {
		var order struct {
			Payer int64 `json:"user_id"`
		}
		json.Unmarshal(message.Data, &order)
		charge(order.Payer)
	})
}
