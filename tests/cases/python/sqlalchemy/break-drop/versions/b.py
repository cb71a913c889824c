from alembic import op

revision = "b"
down_revision = "a"


def upgrade():
    op.drop_column("orders", "total")
