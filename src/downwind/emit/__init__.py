"""The producer's side: validating an event, writing it to the outbox, and relaying it from there."""
