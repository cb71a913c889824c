repo: photoprism/photoprism
commit: 382ffa89927f9fa2aca6ab83481177e0d81dd405
labelled: by a language model, from reading
skipped: {keys: 1, unread: 0, common: 1}
renames:
  - table: services
    column: sync_download
    spellings:
      sync_download: fetch_remote
      SyncDownload: FetchRemote
    definition:
      - internal/entity/service.go:58
    add:
      internal/entity/migrate/mysql/20241214-000001.pre.sql: |
        ALTER IGNORE TABLE services RENAME COLUMN sync_download TO fetch_remote;
      internal/entity/migrate/sqlite3/20241214-000001.pre.sql: |
        ALTER TABLE services RENAME COLUMN sync_download TO fetch_remote;
    insert:
      - - internal/entity/migrate/dialect_mysql.go
        - 198
        - "\t{\n\t\tID:         \"20241214-000001\",\n\t\tDialect:    \"mysql\",\n\t\tStage:      \"pre\",\n\t\tStatements: []string{\"ALTER IGNORE TABLE services RENAME COLUMN sync_download TO fetch_remote;\"\
          },\n\t},\n"
      - - internal/entity/migrate/dialect_sqlite3.go
        - 114
        - "\t{\n\t\tID:         \"20241214-000001\",\n\t\tDialect:    \"sqlite3\",\n\t\tStage:      \"pre\",\n\t\tStatements: []string{\"ALTER TABLE services RENAME COLUMN sync_download TO fetch_remote;\"\
          },\n\t},\n"
    broken:
      - internal/entity/service.go:149
      - internal/workers/sync.go:98
    unsure:
      - frontend/src/dialog/service/edit.vue:94
      - frontend/src/dialog/service/edit.vue:277
      - frontend/src/dialog/service/edit.vue:280
      - frontend/src/model/service.js:57
      - internal/entity/service_fixtures.go:32
      - internal/entity/service_fixtures.go:61
      - internal/form/service.go:29
  - table: auth_users_settings
    column: download_media_sidecar
    spellings:
      download_media_sidecar: bundle_sidecars
      DownloadMediaSidecar: BundleSidecars
    definition:
      - internal/entity/auth_user_settings.go:25
    add:
      internal/entity/migrate/mysql/20241214-000001.pre.sql: |
        ALTER IGNORE TABLE auth_users_settings RENAME COLUMN download_media_sidecar TO bundle_sidecars;
      internal/entity/migrate/sqlite3/20241214-000001.pre.sql: |
        ALTER TABLE auth_users_settings RENAME COLUMN download_media_sidecar TO bundle_sidecars;
    insert:
      - - internal/entity/migrate/dialect_mysql.go
        - 198
        - "\t{\n\t\tID:         \"20241214-000001\",\n\t\tDialect:    \"mysql\",\n\t\tStage:      \"pre\",\n\t\tStatements: []string{\"ALTER IGNORE TABLE auth_users_settings RENAME COLUMN download_media_sidecar\
          \ TO bundle_sidecars;\"},\n\t},\n"
      - - internal/entity/migrate/dialect_sqlite3.go
        - 114
        - "\t{\n\t\tID:         \"20241214-000001\",\n\t\tDialect:    \"sqlite3\",\n\t\tStage:      \"pre\",\n\t\tStatements: []string{\"ALTER TABLE auth_users_settings RENAME COLUMN download_media_sidecar\
          \ TO bundle_sidecars;\"},\n\t},\n"
    broken:
      - internal/entity/auth_user_settings.go:142
      - internal/entity/auth_user_settings.go:144
      - internal/entity/auth_user_settings.go:207
      - internal/entity/auth_user_settings.go:209
    unsure: []
  - table: passcodes
    column: activated_at
    spellings:
      activated_at: enabled_since
      ActivatedAt: EnabledSince
    definition:
      - internal/entity/passcode.go:27
    add:
      internal/entity/migrate/mysql/20241214-000001.pre.sql: |
        ALTER IGNORE TABLE passcodes RENAME COLUMN activated_at TO enabled_since;
      internal/entity/migrate/sqlite3/20241214-000001.pre.sql: |
        ALTER TABLE passcodes RENAME COLUMN activated_at TO enabled_since;
    insert:
      - - internal/entity/migrate/dialect_mysql.go
        - 198
        - "\t{\n\t\tID:         \"20241214-000001\",\n\t\tDialect:    \"mysql\",\n\t\tStage:      \"pre\",\n\t\tStatements: []string{\"ALTER IGNORE TABLE passcodes RENAME COLUMN activated_at TO enabled_since;\"\
          },\n\t},\n"
      - - internal/entity/migrate/dialect_sqlite3.go
        - 114
        - "\t{\n\t\tID:         \"20241214-000001\",\n\t\tDialect:    \"sqlite3\",\n\t\tStage:      \"pre\",\n\t\tStatements: []string{\"ALTER TABLE passcodes RENAME COLUMN activated_at TO enabled_since;\"\
          },\n\t},\n"
    broken:
      - internal/entity/passcode.go:47
      - internal/entity/passcode.go:303
      - internal/entity/passcode.go:306
      - internal/entity/passcode.go:307
      - internal/entity/passcode_json.go:31
    unsure: []
  - table: versions
    column: migrated_at
    spellings:
      migrated_at: upgraded_at
      MigratedAt: UpgradedAt
    definition:
      - internal/entity/migrate/version.go:25
    add:
      internal/entity/migrate/mysql/20241214-000001.pre.sql: |
        ALTER IGNORE TABLE versions RENAME COLUMN migrated_at TO upgraded_at;
      internal/entity/migrate/sqlite3/20241214-000001.pre.sql: |
        ALTER TABLE versions RENAME COLUMN migrated_at TO upgraded_at;
    insert:
      - - internal/entity/migrate/dialect_mysql.go
        - 198
        - "\t{\n\t\tID:         \"20241214-000001\",\n\t\tDialect:    \"mysql\",\n\t\tStage:      \"pre\",\n\t\tStatements: []string{\"ALTER IGNORE TABLE versions RENAME COLUMN migrated_at TO upgraded_at;\"\
          },\n\t},\n"
      - - internal/entity/migrate/dialect_sqlite3.go
        - 114
        - "\t{\n\t\tID:         \"20241214-000001\",\n\t\tDialect:    \"sqlite3\",\n\t\tStage:      \"pre\",\n\t\tStatements: []string{\"ALTER TABLE versions RENAME COLUMN migrated_at TO upgraded_at;\"\
          },\n\t},\n"
    broken:
      - internal/entity/migrate/version.go:42
      - internal/entity/migrate/version.go:48
      - internal/entity/migrate/version.go:60
      - internal/entity/migrate/version.go:63
    unsure: []
  - table: migrations
    column: started_at
    spellings:
      started_at: begun_at
      StartedAt: BegunAt
    definition:
      - internal/entity/migrate/migration.go:18
    add:
      internal/entity/migrate/mysql/20241214-000001.pre.sql: |
        ALTER IGNORE TABLE migrations RENAME COLUMN started_at TO begun_at;
      internal/entity/migrate/sqlite3/20241214-000001.pre.sql: |
        ALTER TABLE migrations RENAME COLUMN started_at TO begun_at;
    insert:
      - - internal/entity/migrate/dialect_mysql.go
        - 198
        - "\t{\n\t\tID:         \"20241214-000001\",\n\t\tDialect:    \"mysql\",\n\t\tStage:      \"pre\",\n\t\tStatements: []string{\"ALTER IGNORE TABLE migrations RENAME COLUMN started_at TO begun_at;\"\
          },\n\t},\n"
      - - internal/entity/migrate/dialect_sqlite3.go
        - 114
        - "\t{\n\t\tID:         \"20241214-000001\",\n\t\tDialect:    \"sqlite3\",\n\t\tStage:      \"pre\",\n\t\tStatements: []string{\"ALTER TABLE migrations RENAME COLUMN started_at TO begun_at;\"},\n\
          \t},\n"
    broken:
      - internal/commands/migrations.go:99
      - internal/commands/migrations.go:102
      - internal/commands/migrations.go:115
      - internal/entity/migrate/migration.go:57
      - internal/entity/migrate/migration.go:62
      - internal/entity/migrate/migration.go:65
      - internal/entity/migrate/migration.go:80
      - internal/entity/migrate/migrations.go:89
      - internal/entity/migrate/status.go:62
    unsure: []
