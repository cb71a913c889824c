"""Django's models, migrations and querysets."""
