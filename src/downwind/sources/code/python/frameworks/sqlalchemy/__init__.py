"""SQLAlchemy and SQLModel."""
