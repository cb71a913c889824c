repo: Suwayomi/Suwayomi-Server
commit: 4b2c19abbc637dfd2c26b9b5eafd326ba92f91ee
labelled: by a language model, from reading
skipped:
  common: 4
renames:
  - table: extensionstore
    column: badge_label
    spellings:
      badgeLabel: badgeText
      badge_label: badge_text
    definition:
      - server/src/main/kotlin/suwayomi/tachidesk/manga/model/table/ExtensionStoreTable.kt:15
    broken:
      - server/src/main/kotlin/suwayomi/tachidesk/graphql/types/ExtensionStoreType.kt:33
      - server/src/main/kotlin/suwayomi/tachidesk/manga/impl/extension/ExtensionStoreService.kt:105
      - server/src/main/kotlin/suwayomi/tachidesk/manga/impl/extension/ExtensionStoreService.kt:116
  - table: tracksearch
    column: finished_reading_date
    spellings:
      finishedReadingDate: readOn
      finished_reading_date: read_on
    definition:
      - server/src/main/kotlin/suwayomi/tachidesk/manga/model/table/TrackSearchTable.kt:39
    broken:
      - server/src/main/kotlin/suwayomi/tachidesk/graphql/types/TrackType.kt:146
      - server/src/main/kotlin/suwayomi/tachidesk/manga/impl/track/Track.kt:143
      - server/src/main/kotlin/suwayomi/tachidesk/manga/impl/track/tracker/model/TrackConvertor.kt:56
      - server/src/main/kotlin/suwayomi/tachidesk/manga/model/table/TrackSearchTable.kt:92
      - server/src/main/kotlin/suwayomi/tachidesk/manga/model/table/TrackSearchTable.kt:118
  - table: chapter
    column: last_modified_at
    spellings:
      lastModifiedAt: changedAt
      last_modified_at: changed_at
    definition:
      - server/src/main/kotlin/suwayomi/tachidesk/manga/model/table/ChapterTable.kt:43
    broken:
      - server/src/main/kotlin/suwayomi/tachidesk/manga/impl/Chapter.kt:264
      - server/src/main/kotlin/suwayomi/tachidesk/manga/impl/Chapter.kt:322
      - server/src/main/kotlin/suwayomi/tachidesk/manga/impl/backup/proto/handlers/BackupMangaHandler.kt:119
      - server/src/main/kotlin/suwayomi/tachidesk/manga/impl/backup/proto/handlers/BackupMangaHandler.kt:360
      - server/src/main/kotlin/suwayomi/tachidesk/manga/model/table/ChapterTable.kt:68
  - table: tracksearch
    column: publishing_status
    spellings:
      publishingStatus: releaseState
      publishing_status: release_state
    definition:
      - server/src/main/kotlin/suwayomi/tachidesk/manga/model/table/TrackSearchTable.kt:31
    broken:
      - server/src/main/kotlin/suwayomi/tachidesk/graphql/types/TrackType.kt:140
      - server/src/main/kotlin/suwayomi/tachidesk/manga/impl/track/Track.kt:136
      - server/src/main/kotlin/suwayomi/tachidesk/manga/impl/track/tracker/model/TrackConvertor.kt:62
      - server/src/main/kotlin/suwayomi/tachidesk/manga/model/table/TrackSearchTable.kt:84
      - server/src/main/kotlin/suwayomi/tachidesk/manga/model/table/TrackSearchTable.kt:110
