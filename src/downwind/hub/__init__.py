"""`downwind serve`: where repositories publish their facts, with a JSON API, a schema registry and the map."""
