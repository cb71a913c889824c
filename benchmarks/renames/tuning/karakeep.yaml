repo: karakeep-app/karakeep
commit: 7ca5ee236b96cd659096b1530c5be3fdcd8e4470
labelled: by a language model, from reading
skipped: {keys: 2, unread: 0, common: 4}
renames:
  - table: customPrompts
    column: enabled
    spellings:
      enabled: inUse
    definition:
      - packages/db/schema.ts:641
    add:
      packages/db/drizzle/0094_rename_enabled.sql: |
        ALTER TABLE `customPrompts` RENAME COLUMN `enabled` TO `inUse`;
    insert:
      - - packages/db/drizzle/meta/_journal.json
        - 662
        - |2
              },
              {
                "idx": 94,
                "version": "6",
                "when": 1787500000000,
                "tag": "0094_rename_enabled",
                "breakpoints": true
    broken:
      - packages/trpc/routers/prompts.ts:59
      - packages/trpc/routers/prompts.ts:74
    unsure:
      - apps/cli/src/commands/migrate.ts:449
      - apps/cli/src/commands/migrate.ts:452
      - packages/shared/types/prompts.ts:15
  - table: assets
    column: assetType
    spellings:
      assetType: assetRole
    definition:
      - packages/db/schema.ts:343
      - packages/db/schema.ts:373
    add:
      packages/db/drizzle/0094_rename_asset_type.sql: |
        ALTER TABLE `assets` RENAME COLUMN `assetType` TO `assetRole`;
    insert:
      - - packages/db/drizzle/meta/_journal.json
        - 662
        - |2
              },
              {
                "idx": 94,
                "version": "6",
                "when": 1787500000000,
                "tag": "0094_rename_asset_type",
                "breakpoints": true
    broken:
      - apps/workers/workerUtils.ts:38
      - apps/workers/workerUtils.ts:40
      - apps/workers/workerUtils.ts:43
      - apps/workers/workerUtils.ts:46
      - apps/workers/workerUtils.ts:49
      - apps/workers/workerUtils.ts:52
      - apps/workers/workerUtils.ts:55
      - apps/workers/workers/adminMaintenance/tasks/migrateLinkHtmlContent.ts:127
      - apps/workers/workers/assetPreprocessingWorker.ts:196
      - apps/workers/workers/assetPreprocessingWorker.ts:254
      - apps/workers/workers/backupWorker.ts:259
      - apps/workers/workers/crawler/crawlAndParse.ts:115
      - apps/workers/workers/crawler/crawlAndParse.ts:385
      - apps/workers/workers/crawler/crawlAndParse.ts:426
      - apps/workers/workers/crawler/crawlAndParse.ts:444
      - apps/workers/workers/crawler/crawlAndParse.ts:468
      - apps/workers/workers/crawler/crawlAndParse.ts:520
      - apps/workers/workers/utils/fetchBookmarks.ts:88
      - apps/workers/workers/videoWorker.ts:217
      - packages/api/utils/upload.ts:110
      - packages/trpc/models/assets.ts:77
      - packages/trpc/models/assets.ts:110
      - packages/trpc/models/assets.ts:118
      - packages/trpc/models/assets.ts:141
      - packages/trpc/models/assets.ts:156
      - packages/trpc/models/assets.ts:180
      - packages/trpc/models/assets.ts:232
      - packages/trpc/models/bookmarks.ts:176
      - packages/trpc/models/bookmarks.ts:178
      - packages/trpc/models/bookmarks.ts:180
      - packages/trpc/models/bookmarks.ts:183
      - packages/trpc/models/bookmarks.ts:186
      - packages/trpc/models/bookmarks.ts:188
      - packages/trpc/models/bookmarks.ts:205
      - packages/trpc/models/bookmarks.ts:248
      - packages/trpc/models/bookmarks.ts:392
      - packages/trpc/models/bookmarks.ts:398
      - packages/trpc/models/bookmarks.ts:632
      - packages/trpc/models/bookmarks.ts:699
      - packages/trpc/models/bookmarks.ts:708
      - packages/trpc/models/bookmarks.ts:711
      - packages/trpc/models/bookmarks.ts:714
      - packages/trpc/models/bookmarks.ts:717
      - packages/trpc/models/bookmarks.ts:720
      - packages/trpc/models/bookmarks.ts:734
      - packages/trpc/models/users.ts:561
      - packages/trpc/models/users.ts:602
      - packages/trpc/models/users.ts:603
      - packages/trpc/models/users.ts:611
      - packages/trpc/models/users.ts:614
      - packages/trpc/models/users.ts:793
      - packages/trpc/models/users.ts:799
      - packages/trpc/routers/bookmarks.ts:384
      - packages/trpc/routers/bookmarks.ts:447
    unsure: []
  - table: bookmarkLinks
    column: probeMetadataAt
    spellings:
      probeMetadataAt: probeStoredAt
    definition:
      - packages/db/schema.ts:317
    add:
      packages/db/drizzle/0094_rename_probe_metadata_at.sql: |
        ALTER TABLE `bookmarkLinks` RENAME COLUMN `probeMetadataAt` TO `probeStoredAt`;
    insert:
      - - packages/db/drizzle/meta/_journal.json
        - 662
        - |2
              },
              {
                "idx": 94,
                "version": "6",
                "when": 1787500000000,
                "tag": "0094_rename_probe_metadata_at",
                "breakpoints": true
    broken:
      - apps/workers/workerUtils.ts:36
      - apps/workers/workers/crawler/probe.ts:264
    unsure: []
  - table: importStagingBookmarks
    column: resultReason
    spellings:
      resultReason: outcomeDetail
    definition:
      - packages/db/schema.ts:1036
    add:
      packages/db/drizzle/0094_rename_result_reason.sql: |
        ALTER TABLE `importStagingBookmarks` RENAME COLUMN `resultReason` TO `outcomeDetail`;
    insert:
      - - packages/db/drizzle/meta/_journal.json
        - 662
        - |2
              },
              {
                "idx": 94,
                "version": "6",
                "when": 1787500000000,
                "tag": "0094_rename_result_reason",
                "breakpoints": true
    broken:
      - apps/workers/workers/importWorker.ts:445
      - apps/workers/workers/importWorker.ts:471
      - apps/workers/workers/importWorker.ts:506
      - apps/workers/workers/importWorker.ts:659
    unsure:
      - apps/web/components/settings/ImportSessionDetail.tsx:72
      - apps/web/components/settings/ImportSessionDetail.tsx:610
  - table: bookmarkAssets
    column: assetType
    spellings:
      assetType: mediaKind
    definition:
      - packages/db/schema.ts:453
    add:
      packages/db/drizzle/0094_rename_asset_type.sql: |
        ALTER TABLE `bookmarkAssets` RENAME COLUMN `assetType` TO `mediaKind`;
    insert:
      - - packages/db/drizzle/meta/_journal.json
        - 662
        - |2
              },
              {
                "idx": 94,
                "version": "6",
                "when": 1787500000000,
                "tag": "0094_rename_asset_type",
                "breakpoints": true
    broken:
      - apps/workers/workers/assetPreprocessingWorker.ts:425
      - apps/workers/workers/assetPreprocessingWorker.ts:432
      - apps/workers/workers/crawler/crawlAndParse.ts:124
      - apps/workers/workers/embeddingsWorker.ts:316
      - apps/workers/workers/inference/tagging.ts:345
      - apps/workers/workers/utils/fetchBookmarks.ts:64
      - packages/trpc/models/bookmarks.ts:227
      - packages/trpc/models/bookmarks.ts:374
      - packages/trpc/models/bookmarks.ts:651
      - packages/trpc/routers/bookmarks.ts:422
      - packages/trpc/routers/bookmarks.ts:457
    unsure: []
