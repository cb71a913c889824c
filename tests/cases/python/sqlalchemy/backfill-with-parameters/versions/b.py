import sqlalchemy as sa
from alembic import op

revision = "b"
down_revision = "a"


def upgrade():
    op.get_bind().execute(sa.text("update orders set note = :text where total > :least"), {"text": "big", "least": 9})
