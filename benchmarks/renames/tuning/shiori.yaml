repo: go-shiori/shiori
commit: 585ea341aa59219b0477f991eadb545d24e3a121
labelled: by a language model, from reading
skipped: {keys: 1, unread: 0, common: 1}
renames:
  - table: bookmark
    column: title
    spellings:
      title: headline
      Title: Headline
    definition:
      - internal/model/bookmark.go:12
      - internal/model/bookmark.go:26
    add:
      internal/database/migrations/sqlite/0005_rename_title.up.sql: |
        ALTER TABLE bookmark RENAME COLUMN title TO headline;
      internal/database/migrations/postgres/0003_rename_title.up.sql: |
        ALTER TABLE bookmark RENAME COLUMN title TO headline;
      internal/database/migrations/mysql/0011_rename_title.up.sql: |
        ALTER TABLE bookmark RENAME COLUMN title TO headline;
    insert:
      - - internal/database/sqlite.go
        - 67
        - "\tnewFileMigration(\"0.6.0\", \"0.7.0\", \"sqlite/0005_rename_title\"),\n"
      - - internal/database/pg.go
        - 73
        - "\tnewFileMigration(\"0.4.0\", \"0.5.0\", \"postgres/0003_rename_title\"),\n"
      - - internal/database/mysql.go
        - 71
        - "\tnewFileMigration(\"0.8.5\", \"0.8.6\", \"mysql/0011_rename_title\"),\n"
    broken:
      - internal/cmd/add.go:50
      - internal/cmd/add.go:70
      - internal/cmd/add.go:71
      - internal/cmd/export.go:78
      - internal/cmd/export.go:82
      - internal/cmd/import.go:144
      - internal/cmd/open.go:115
      - internal/cmd/pocket.go:100
      - internal/cmd/pocket.go:155
      - internal/cmd/update.go:244
      - internal/cmd/update.go:257
      - internal/cmd/utils.go:52
      - internal/core/ebook.go:57
      - internal/core/ebook.go:62
      - internal/core/ebook.go:71
      - internal/core/processing.go:93
      - internal/core/processing.go:94
      - internal/core/processing.go:102
      - internal/core/processing.go:103
      - internal/database/mysql.go:141
      - internal/database/mysql.go:149
      - internal/database/mysql.go:194
      - internal/database/mysql.go:209
      - internal/database/mysql.go:221
      - internal/database/mysql.go:295
      - internal/database/mysql.go:323
      - internal/database/mysql.go:453
      - internal/database/mysql.go:575
      - internal/database/mysql.go:978
      - internal/database/mysql.go:987
      - internal/database/pg.go:144
      - internal/database/pg.go:153
      - internal/database/pg.go:198
      - internal/database/pg.go:212
      - internal/database/pg.go:216
      - internal/database/pg.go:285
      - internal/database/pg.go:313
      - internal/database/pg.go:441
      - internal/database/pg.go:584
      - internal/database/pg.go:1002
      - internal/database/pg.go:1011
      - internal/database/sqlite.go:223
      - internal/database/sqlite.go:230
      - internal/database/sqlite.go:284
      - internal/database/sqlite.go:300
      - internal/database/sqlite.go:303
      - internal/database/sqlite.go:311
      - internal/database/sqlite.go:322
      - internal/database/sqlite.go:393
      - internal/database/sqlite.go:758
      - internal/database/sqlite.go:1162
      - internal/database/sqlite.go:1171
      - internal/http/handlers/bookmark.go:172
      - internal/model/bookmark.go:48
      - internal/model/bookmark.go:63
      - internal/view/archive.html:8
      - internal/view/content.html:6
      - internal/view/content.html:26
      - internal/view/content.html:33
      - internal/webserver/handler-api-ext.go:58
      - internal/webserver/handler-api-ext.go:59
      - internal/webserver/handler-api.go:201
      - internal/webserver/handler-api.go:219
      - internal/webserver/handler-api.go:221
      - internal/webserver/handler-api.go:222
      - internal/webserver/handler-api.go:307
      - internal/webserver/handler-api.go:326
    unsure:
      - internal/testutil/shiori.go:55
      - internal/view/assets/js/page/home.js:47
      - internal/view/assets/js/page/home.js:479
      - internal/view/assets/js/page/home.js:519
      - internal/view/assets/js/page/home.js:654
  - table: bookmark
    column: excerpt
    spellings:
      excerpt: blurb
      Excerpt: Blurb
    definition:
      - internal/model/bookmark.go:13
      - internal/model/bookmark.go:27
    add:
      internal/database/migrations/sqlite/0005_rename_excerpt.up.sql: |
        ALTER TABLE bookmark RENAME COLUMN excerpt TO blurb;
      internal/database/migrations/postgres/0003_rename_excerpt.up.sql: |
        ALTER TABLE bookmark RENAME COLUMN excerpt TO blurb;
      internal/database/migrations/mysql/0011_rename_excerpt.up.sql: |
        ALTER TABLE bookmark RENAME COLUMN excerpt TO blurb;
    insert:
      - - internal/database/sqlite.go
        - 67
        - "\tnewFileMigration(\"0.6.0\", \"0.7.0\", \"sqlite/0005_rename_excerpt\"),\n"
      - - internal/database/pg.go
        - 73
        - "\tnewFileMigration(\"0.4.0\", \"0.5.0\", \"postgres/0003_rename_excerpt\"),\n"
      - - internal/database/mysql.go
        - 71
        - "\tnewFileMigration(\"0.8.5\", \"0.8.6\", \"mysql/0011_rename_excerpt\"),\n"
    broken:
      - internal/cmd/add.go:51
      - internal/cmd/update.go:248
      - internal/cmd/utils.go:59
      - internal/cmd/utils.go:61
      - internal/core/ebook.go:70
      - internal/core/processing.go:97
      - internal/core/processing.go:98
      - internal/database/mysql.go:141
      - internal/database/mysql.go:150
      - internal/database/mysql.go:209
      - internal/database/mysql.go:221
      - internal/database/mysql.go:296
      - internal/database/mysql.go:323
      - internal/database/mysql.go:453
      - internal/database/mysql.go:575
      - internal/database/mysql.go:988
      - internal/database/pg.go:144
      - internal/database/pg.go:154
      - internal/database/pg.go:212
      - internal/database/pg.go:216
      - internal/database/pg.go:286
      - internal/database/pg.go:314
      - internal/database/pg.go:442
      - internal/database/pg.go:584
      - internal/database/pg.go:1012
      - internal/database/sqlite.go:223
      - internal/database/sqlite.go:230
      - internal/database/sqlite.go:300
      - internal/database/sqlite.go:303
      - internal/database/sqlite.go:394
      - internal/database/sqlite.go:414
      - internal/database/sqlite.go:596
      - internal/database/sqlite.go:758
      - internal/database/sqlite.go:1172
      - internal/model/bookmark.go:49
      - internal/model/bookmark.go:64
      - internal/webserver/handler-api.go:202
      - internal/webserver/handler-api.go:235
      - internal/webserver/handler-api.go:247
      - internal/webserver/handler-api.go:327
    unsure:
      - internal/view/assets/js/page/home.js:48
      - internal/view/assets/js/page/home.js:485
      - internal/view/assets/js/page/home.js:520
  - table: bookmark
    column: author
    spellings:
      author: written_by
      Author: WrittenBy
    definition:
      - internal/model/bookmark.go:14
      - internal/model/bookmark.go:28
    add:
      internal/database/migrations/sqlite/0005_rename_author.up.sql: |
        ALTER TABLE bookmark RENAME COLUMN author TO written_by;
      internal/database/migrations/postgres/0003_rename_author.up.sql: |
        ALTER TABLE bookmark RENAME COLUMN author TO written_by;
      internal/database/migrations/mysql/0011_rename_author.up.sql: |
        ALTER TABLE bookmark RENAME COLUMN author TO written_by;
    insert:
      - - internal/database/sqlite.go
        - 67
        - "\tnewFileMigration(\"0.6.0\", \"0.7.0\", \"sqlite/0005_rename_author\"),\n"
      - - internal/database/pg.go
        - 73
        - "\tnewFileMigration(\"0.4.0\", \"0.5.0\", \"postgres/0003_rename_author\"),\n"
      - - internal/database/mysql.go
        - 71
        - "\tnewFileMigration(\"0.8.5\", \"0.8.6\", \"mysql/0011_rename_author\"),\n"
    broken:
      - internal/core/ebook.go:63
      - internal/core/processing.go:88
      - internal/database/mysql.go:141
      - internal/database/mysql.go:151
      - internal/database/mysql.go:209
      - internal/database/mysql.go:221
      - internal/database/mysql.go:297
      - internal/database/mysql.go:575
      - internal/database/mysql.go:989
      - internal/database/pg.go:144
      - internal/database/pg.go:155
      - internal/database/pg.go:212
      - internal/database/pg.go:216
      - internal/database/pg.go:287
      - internal/database/pg.go:584
      - internal/database/pg.go:1013
      - internal/database/sqlite.go:223
      - internal/database/sqlite.go:230
      - internal/database/sqlite.go:300
      - internal/database/sqlite.go:303
      - internal/database/sqlite.go:395
      - internal/database/sqlite.go:758
      - internal/database/sqlite.go:1173
      - internal/model/bookmark.go:50
      - internal/model/bookmark.go:65
    unsure: []
  - table: bookmark
    column: modified_at
    spellings:
      modified_at: edited_at
      ModifiedAt: EditedAt
      modifiedAt: editedAt
    definition:
      - internal/model/bookmark.go:17
      - internal/model/bookmark.go:31
    add:
      internal/database/migrations/sqlite/0005_rename_modified_at.up.sql: |
        ALTER TABLE bookmark RENAME COLUMN modified_at TO edited_at;
      internal/database/migrations/postgres/0003_rename_modified_at.up.sql: |
        ALTER TABLE bookmark RENAME COLUMN modified_at TO edited_at;
      internal/database/migrations/mysql/0011_rename_modified_at.up.sql: |
        ALTER TABLE bookmark RENAME COLUMN modified_at TO edited_at;
    insert:
      - - internal/database/sqlite.go
        - 67
        - "\tnewFileMigration(\"0.6.0\", \"0.7.0\", \"sqlite/0005_rename_modified_at\"),\n"
      - - internal/database/pg.go
        - 73
        - "\tnewFileMigration(\"0.4.0\", \"0.5.0\", \"postgres/0003_rename_modified_at\"),\n"
      - - internal/database/mysql.go
        - 71
        - "\tnewFileMigration(\"0.8.5\", \"0.8.6\", \"mysql/0011_rename_modified_at\"),\n"
    broken:
      - internal/cmd/export.go:64
      - internal/cmd/import.go:146
      - internal/cmd/pocket.go:101
      - internal/cmd/pocket.go:156
      - internal/core/processing.go:122
      - internal/core/processing.go:140
      - internal/core/processing.go:158
      - internal/core/processing.go:190
      - internal/database/mysql.go:141
      - internal/database/mysql.go:155
      - internal/database/mysql.go:199
      - internal/database/mysql.go:200
      - internal/database/mysql.go:210
      - internal/database/mysql.go:222
      - internal/database/mysql.go:300
      - internal/database/mysql.go:380
      - internal/database/mysql.go:575
      - internal/database/mysql.go:969
      - internal/database/mysql.go:970
      - internal/database/mysql.go:991
      - internal/database/pg.go:144
      - internal/database/pg.go:159
      - internal/database/pg.go:203
      - internal/database/pg.go:204
      - internal/database/pg.go:213
      - internal/database/pg.go:217
      - internal/database/pg.go:290
      - internal/database/pg.go:373
      - internal/database/pg.go:584
      - internal/database/pg.go:995
      - internal/database/pg.go:1015
      - internal/database/sqlite.go:223
      - internal/database/sqlite.go:231
      - internal/database/sqlite.go:289
      - internal/database/sqlite.go:290
      - internal/database/sqlite.go:300
      - internal/database/sqlite.go:303
      - internal/database/sqlite.go:398
      - internal/database/sqlite.go:483
      - internal/database/sqlite.go:758
      - internal/database/sqlite.go:1155
      - internal/database/sqlite.go:1175
      - internal/http/handlers/bookmark.go:140
      - internal/http/handlers/bookmark.go:151
      - internal/model/bookmark.go:53
      - internal/model/bookmark.go:68
      - internal/view/content.html:58
      - internal/webserver/handler-api.go:356
    unsure:
      - internal/view/assets/js/page/home.js:51
  - table: account
    column: owner
    spellings:
      owner: superuser
      Owner: Superuser
    definition:
      - internal/model/account.go:16
    add:
      internal/database/migrations/sqlite/0005_rename_owner.up.sql: |
        ALTER TABLE account RENAME COLUMN owner TO superuser;
      internal/database/migrations/postgres/0003_rename_owner.up.sql: |
        ALTER TABLE account RENAME COLUMN owner TO superuser;
      internal/database/migrations/mysql/0011_rename_owner.up.sql: |
        ALTER TABLE account RENAME COLUMN owner TO superuser;
    insert:
      - - internal/database/sqlite.go
        - 67
        - "\tnewFileMigration(\"0.6.0\", \"0.7.0\", \"sqlite/0005_rename_owner\"),\n"
      - - internal/database/pg.go
        - 73
        - "\tnewFileMigration(\"0.4.0\", \"0.5.0\", \"postgres/0003_rename_owner\"),\n"
      - - internal/database/mysql.go
        - 71
        - "\tnewFileMigration(\"0.8.5\", \"0.8.6\", \"mysql/0011_rename_owner\"),\n"
    broken:
      - internal/database/mysql.go:644
      - internal/database/mysql.go:645
      - internal/database/mysql.go:684
      - internal/database/mysql.go:686
      - internal/database/mysql.go:711
      - internal/database/mysql.go:729
      - internal/database/mysql.go:747
      - internal/database/pg.go:655
      - internal/database/pg.go:662
      - internal/database/pg.go:696
      - internal/database/pg.go:698
      - internal/database/pg.go:723
      - internal/database/pg.go:741
      - internal/database/pg.go:759
      - internal/database/sqlite.go:830
      - internal/database/sqlite.go:837
      - internal/database/sqlite.go:871
      - internal/database/sqlite.go:873
      - internal/database/sqlite.go:898
      - internal/database/sqlite.go:916
      - internal/database/sqlite.go:934
      - internal/domains/accounts.go:65
      - internal/domains/accounts.go:126
      - internal/model/account.go:51
    unsure: []
