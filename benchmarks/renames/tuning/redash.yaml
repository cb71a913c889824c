repo: getredash/redash
commit: ca79fe988d81cdac9675b412f3dfcab107bc1fbc
labelled: by a language model, from reading
skipped: {keys: 2, unread: 0, common: 2}
renames:
  - table: queries
    column: query_hash
    spellings:
      query_hash: text_digest
    definition:
      - redash/models/__init__.py:458
    add:
      migrations/versions/4c1f7a9be302_rename_queries_query_hash.py: |
        """Rename queries.query_hash to text_digest"""

        from alembic import op

        revision = "4c1f7a9be302"
        down_revision = "db0aca1ebd32"
        branch_labels = None
        depends_on = None


        def upgrade():
            op.alter_column("queries", "query_hash", new_column_name="text_digest")


        def downgrade():
            op.alter_column("queries", "text_digest", new_column_name="query_hash")
    broken:
      - redash/cli/queries.py:13
      - redash/cli/queries.py:15
      - redash/handlers/query_results.py:327
      - redash/models/__init__.py:434
      - redash/models/__init__.py:439
      - redash/models/__init__.py:633
      - redash/models/__init__.py:757
      - redash/models/__init__.py:777
      - redash/models/__init__.py:804
      - redash/models/__init__.py:885
      - redash/serializers/__init__.py:115
    unsure: []
  - table: users
    column: api_key
    spellings:
      api_key: personal_token
    definition:
      - redash/models/users.py:90
    add:
      migrations/versions/4c1f7a9be302_rename_users_api_key.py: |
        """Rename users.api_key to personal_token"""

        from alembic import op

        revision = "4c1f7a9be302"
        down_revision = "db0aca1ebd32"
        branch_labels = None
        depends_on = None


        def upgrade():
            op.alter_column("users", "api_key", new_column_name="personal_token")


        def downgrade():
            op.alter_column("users", "personal_token", new_column_name="api_key")
    broken:
      - redash/authentication/__init__.py:89
      - redash/authentication/__init__.py:91
      - redash/models/users.py:126
      - redash/models/users.py:156
      - redash/models/users.py:191
    unsure:
      - client/app/services/user.js:65
      - client/app/services/user.js:77
  - table: visualizations
    column: description
    spellings:
      description: caption_text
    definition:
      - redash/models/__init__.py:1248
    add:
      migrations/versions/4c1f7a9be302_rename_visualizations_description.py: |
        """Rename visualizations.description to caption_text"""

        from alembic import op

        revision = "4c1f7a9be302"
        down_revision = "db0aca1ebd32"
        branch_labels = None
        depends_on = None


        def upgrade():
            op.alter_column("visualizations", "description", new_column_name="caption_text")


        def downgrade():
            op.alter_column("visualizations", "caption_text", new_column_name="description")
    broken:
      - redash/models/__init__.py:515
      - redash/models/__init__.py:1264
      - redash/serializers/__init__.py:37
      - redash/serializers/__init__.py:158
    unsure:
      - viz-lib/src/visualizations/registeredVisualizations.ts:113
  - table: queries
    column: schedule
    spellings:
      schedule: refresh_plan
    definition:
      - redash/models/__init__.py:466
    add:
      migrations/versions/4c1f7a9be302_rename_queries_schedule.py: |
        """Rename queries.schedule to refresh_plan"""

        from alembic import op

        revision = "4c1f7a9be302"
        down_revision = "db0aca1ebd32"
        branch_labels = None
        depends_on = None


        def upgrade():
            op.alter_column("queries", "schedule", new_column_name="refresh_plan")


        def downgrade():
            op.alter_column("queries", "refresh_plan", new_column_name="schedule")
    broken:
      - redash/models/__init__.py:443
      - redash/models/__init__.py:467
      - redash/models/__init__.py:493
      - redash/models/__init__.py:583
      - redash/models/__init__.py:587
      - redash/models/__init__.py:588
      - redash/models/__init__.py:589
      - redash/models/__init__.py:596
      - redash/models/__init__.py:607
      - redash/models/__init__.py:612
      - redash/models/__init__.py:615
      - redash/models/__init__.py:616
      - redash/models/__init__.py:628
      - redash/models/__init__.py:629
      - redash/models/__init__.py:630
      - redash/models/__init__.py:636
      - redash/serializers/__init__.py:116
      - redash/tasks/queries/maintenance.py:27
    unsure:
      - client/app/pages/admin/OutdatedQueries.jsx:62
      - client/app/pages/admin/OutdatedQueries.jsx:64
      - client/app/pages/alert/components/Query.jsx:19
      - client/app/pages/alert/components/Query.jsx:23
      - client/app/pages/queries-list/QueriesList.jsx:83
      - client/app/pages/queries-list/QueriesList.jsx:85
      - client/app/pages/queries/components/QueryMetadata.jsx:63
      - client/app/pages/queries/components/QueryMetadata.jsx:88
      - client/app/pages/queries/hooks/useArchiveQuery.jsx:35
      - client/app/pages/queries/hooks/useEditScheduleDialog.js:26
      - client/app/pages/queries/hooks/useEditScheduleDialog.js:30
      - client/app/pages/queries/hooks/useEditScheduleDialog.js:32
      - client/app/pages/queries/hooks/useUpdateQuery.jsx:90
      - client/app/services/query.js:66
      - client/app/services/query.js:70
      - client/app/services/query.js:398
  - table: api_keys
    column: api_key
    spellings:
      api_key: share_token
    definition:
      - redash/models/__init__.py:1360
    add:
      migrations/versions/4c1f7a9be302_rename_api_keys_api_key.py: |
        """Rename api_keys.api_key to share_token"""

        from alembic import op

        revision = "4c1f7a9be302"
        down_revision = "db0aca1ebd32"
        branch_labels = None
        depends_on = None


        def upgrade():
            op.alter_column("api_keys", "api_key", new_column_name="share_token")


        def downgrade():
            op.alter_column("api_keys", "share_token", new_column_name="api_key")
    broken:
      - redash/handlers/dashboards.py:189
      - redash/handlers/dashboards.py:193
      - redash/handlers/dashboards.py:314
      - redash/handlers/dashboards.py:327
      - redash/models/__init__.py:857
      - redash/models/__init__.py:1372
      - redash/models/users.py:394
    unsure: []
