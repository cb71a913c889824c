package send

import (
	"encoding/json"

	"github.com/nats-io/nats.go"
)

type Placed struct {
	Buyer string `json:"user_id"`
}

func Announce(conn *nats.Conn, event Placed) error {
	data, _ := json.Marshal(event)
	return conn.Publish("orders", data)
}
