"""What is stored, published or sent to a hub. Every later release must read it."""
