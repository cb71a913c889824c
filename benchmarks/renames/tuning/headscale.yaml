repo: juanfont/headscale
commit: f20f1f127842c74dd5f6e10254307b65b1aee936
labelled: by a language model, from reading
skipped: {keys: 2, unread: 0, common: 2}
renames:
  - table: nodes
    column: created_at
    spellings:
      created_at: enrolled_at
      CreatedAt: EnrolledAt
    definition:
      - hscontrol/db/schema.sql:125
      - hscontrol/types/node.go:179
      - hscontrol/types/types_clone.go:104
      - hscontrol/types/types_view.go:255
      - hscontrol/types/types_view.go:306
    insert:
      - - hscontrol/db/db.go
        - 903
        - "\t\t\t{\n\t\t\t\tID: \"202607221200-rename-nodes-created-at\",\n\t\t\t\tMigrate: func(tx *gorm.DB) error {\n\t\t\t\t\treturn tx.Exec(\"ALTER TABLE nodes RENAME COLUMN created_at TO enrolled_at\"\
          ).Error\n\t\t\t\t},\n\t\t\t\tRollback: func(db *gorm.DB) error { return nil },\n\t\t\t},\n"
    broken:
      - hscontrol/api/v1/nodes.go:597
      - hscontrol/api/v2/devices.go:423
      - hscontrol/types/node.go:1248
    unsure: []
  - table: database_versions
    column: updated_at
    spellings:
      updated_at: stamped_at
      UpdatedAt: StampedAt
    definition:
      - hscontrol/db/schema.sql:146
      - hscontrol/db/versioncheck.go:35
    insert:
      - - hscontrol/db/db.go
        - 903
        - "\t\t\t{\n\t\t\t\tID: \"202607221200-rename-database-versions-updated-at\",\n\t\t\t\tMigrate: func(tx *gorm.DB) error {\n\t\t\t\t\treturn tx.Exec(\"ALTER TABLE database_versions RENAME COLUMN\
          \ updated_at TO stamped_at\").Error\n\t\t\t\t},\n\t\t\t\tRollback: func(db *gorm.DB) error { return nil },\n\t\t\t},\n"
    broken:
      - hscontrol/db/versioncheck.go:122
      - hscontrol/db/versioncheck.go:123
    unsure: []
  - table: users
    column: profile_pic_url
    spellings:
      profile_pic_url: avatar_link
      ProfilePicURL: AvatarLink
    definition:
      - hscontrol/db/schema.sql:14
      - hscontrol/types/types_clone.go:37
      - hscontrol/types/types_view.go:118
      - hscontrol/types/types_view.go:128
      - hscontrol/types/users.go:97
    insert:
      - - hscontrol/db/db.go
        - 903
        - "\t\t\t{\n\t\t\t\tID: \"202607221200-rename-users-profile-pic-url\",\n\t\t\t\tMigrate: func(tx *gorm.DB) error {\n\t\t\t\t\treturn tx.Exec(\"ALTER TABLE users RENAME COLUMN profile_pic_url TO\
          \ avatar_link\").Error\n\t\t\t\t},\n\t\t\t\tRollback: func(db *gorm.DB) error { return nil },\n\t\t\t},\n"
    broken:
      - hscontrol/api/v1/types.go:50
      - hscontrol/api/v1/users.go:87
      - hscontrol/api/v2/users.go:154
      - hscontrol/types/users.go:168
      - hscontrol/types/users.go:190
      - hscontrol/types/users.go:203
      - hscontrol/types/users.go:442
    unsure: []
  - table: nodes
    column: given_name
    spellings:
      given_name: assigned_name
      GivenName: AssignedName
    definition:
      - hscontrol/db/schema.sql:114
      - hscontrol/types/node.go:145
      - hscontrol/types/types_clone.go:94
      - hscontrol/types/types_view.go:218
      - hscontrol/types/types_view.go:296
    insert:
      - - hscontrol/db/db.go
        - 903
        - "\t\t\t{\n\t\t\t\tID: \"202607221200-rename-nodes-given-name\",\n\t\t\t\tMigrate: func(tx *gorm.DB) error {\n\t\t\t\t\treturn tx.Exec(\"ALTER TABLE nodes RENAME COLUMN given_name TO assigned_name\"\
          ).Error\n\t\t\t\t},\n\t\t\t\tRollback: func(db *gorm.DB) error { return nil },\n\t\t\t},\n"
    broken:
      - hscontrol/api/v1/nodes.go:599
      - hscontrol/api/v2/devices.go:416
      - hscontrol/db/node.go:196
      - hscontrol/db/node.go:204
      - hscontrol/db/node.go:292
      - hscontrol/db/node.go:327
      - hscontrol/db/node.go:328
      - hscontrol/db/node.go:329
      - hscontrol/db/node.go:330
      - hscontrol/state/debug.go:172
      - hscontrol/state/node_health.go:33
      - hscontrol/state/node_store.go:453
      - hscontrol/state/node_store.go:466
      - hscontrol/state/node_store.go:469
      - hscontrol/state/node_store.go:470
      - hscontrol/state/node_store.go:500
      - hscontrol/state/node_store.go:513
      - hscontrol/state/node_store.go:586
      - hscontrol/state/state.go:103
      - hscontrol/state/state.go:809
      - hscontrol/state/state.go:1983
      - hscontrol/state/state.go:1984
      - hscontrol/state/state.go:3014
      - hscontrol/state/state.go:3018
      - hscontrol/types/node.go:496
      - hscontrol/types/node.go:500
      - hscontrol/types/node.go:505
      - hscontrol/types/node.go:535
    unsure: []
  - table: oauth_access_tokens
    column: created_at
    spellings:
      created_at: minted_at
      CreatedAt: MintedAt
    definition:
      - hscontrol/db/schema.sql:99
      - hscontrol/types/oauth.go:73
    insert:
      - - hscontrol/db/db.go
        - 903
        - "\t\t\t{\n\t\t\t\tID: \"202607221200-rename-oauth-access-tokens-created-at\",\n\t\t\t\tMigrate: func(tx *gorm.DB) error {\n\t\t\t\t\treturn tx.Exec(\"ALTER TABLE oauth_access_tokens RENAME COLUMN\
          \ created_at TO minted_at\").Error\n\t\t\t\t},\n\t\t\t\tRollback: func(db *gorm.DB) error { return nil },\n\t\t\t},\n"
    broken:
      - hscontrol/db/oauth.go:298
    unsure: []
