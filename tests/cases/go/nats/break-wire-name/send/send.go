package send

import (
	"encoding/json"

	"github.com/nats-io/nats.go"
)

type Placed struct {
	Buyer int64 `json:"account_id"`
}

func Announce(conn *nats.Conn, event Placed) error {
	data, _ := json.Marshal(event)
	return conn.Publish("orders", data)
}
