package main

import (
	"context"
	"encoding/json"
	"log"
	"os"

	"github.com/segmentio/kafka-go"
)

type Cart struct {
	ID    string `json:"cart_id"`
	Email string `json:"email"`
	Total int64  `json:"total_cents"`
}

func main() {
	brokers := []string{os.Getenv("KAFKA_BROKERS")}
	reader := kafka.NewReader(kafka.ReaderConfig{Brokers: brokers, GroupID: "mailer", Topic: "cart.abandoned"})
	for {
		message, err := reader.ReadMessage(context.Background())
		if err != nil {
			log.Fatal(err)
		}
		var cart Cart
		if json.Unmarshal(message.Value, &cart) == nil {
			log.Printf("remind %s of cart %s", cart.Email, cart.ID)
		}
	}
}
