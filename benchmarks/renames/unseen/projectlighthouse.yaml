repo: LBPUnion/ProjectLighthouse
commit: 94ff97b5f8b19e83ed5c52931b0bfd1790240fb9
labelled: by a language model, from reading
skipped:
  common: 1
renames:
  - table: RatedLevels
    column: Rating
    spellings:
      Rating: Verdict
    definition:
      - ProjectLighthouse/Types/Entities/Interaction/RatedLevelEntity.cs:24
      - ProjectLighthouse/Migrations/DatabaseContextModelSnapshot.cs:151
    add:
      ProjectLighthouse/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "Rating", table: "RatedLevels", newName: "Verdict");
        }
    broken:
      - ProjectLighthouse.Servers.GameServer/Controllers/Slots/CategoryController.cs:150
      - ProjectLighthouse.Servers.GameServer/Controllers/Slots/ReviewController.cs:46
      - ProjectLighthouse.Servers.GameServer/Controllers/Slots/ReviewController.cs:81
      - ProjectLighthouse.Servers.GameServer/Controllers/Slots/ReviewController.cs:84
      - ProjectLighthouse.Servers.GameServer/Controllers/Slots/ReviewController.cs:143
      - ProjectLighthouse.Servers.GameServer/Controllers/Slots/SlotsController.cs:295
      - ProjectLighthouse.Servers.GameServer/Types/Categories/HighestRatedCategory.cs:22
      - ProjectLighthouse.Servers.Website/Pages/Partials/SlotCardPartial.cshtml:87
      - ProjectLighthouse.Servers.Website/Pages/Partials/SlotCardPartial.cshtml:88
      - ProjectLighthouse/Types/Serialization/GameUserSlot.cs:240
      - ProjectLighthouse/Types/Serialization/GameUserSlot.cs:241
      - ProjectLighthouse/Types/Serialization/GameUserSlot.cs:282
      - ProjectLighthouse/Types/Serialization/GameUserSlot.cs:283
  - table: PasswordResetTokens
    column: Created
    spellings:
      Created: IssuedAt
    definition:
      - ProjectLighthouse/Types/Entities/Token/PasswordResetTokenEntity.cs:16
      - ProjectLighthouse/Migrations/DatabaseContextModelSnapshot.cs:1076
    add:
      ProjectLighthouse/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "Created", table: "PasswordResetTokens", newName: "IssuedAt");
        }
    broken:
      - ProjectLighthouse/Database/DatabaseContext.WebTokens.cs:68
      - ProjectLighthouse/Database/DatabaseContext.WebTokens.cs:107
      - ProjectLighthouse/Helpers/EmailHelper.cs:53
  - table: Cases
    column: Reason
    spellings:
      Reason: Grounds
    definition:
      - ProjectLighthouse/Types/Entities/Moderation/ModerationCaseEntity.cs:22
      - ProjectLighthouse/Migrations/DatabaseContextModelSnapshot.cs:618
    add:
      ProjectLighthouse/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "Reason", table: "Cases", newName: "Grounds");
        }
    broken:
      - ProjectLighthouse.Servers.Website/Pages/Login/BannedUserPage.cshtml:54
      - ProjectLighthouse.Servers.Website/Pages/Login/BannedUserPage.cshtml:56
      - ProjectLighthouse.Servers.Website/Pages/Moderation/NewCasePage.cshtml:78
      - ProjectLighthouse.Servers.Website/Pages/Moderation/NewCasePage.cshtml.cs:98
      - ProjectLighthouse.Servers.Website/Pages/Partials/ModerationCasePartial.cshtml:112
      - ProjectLighthouse.Servers.Website/Pages/Partials/ModerationCasePartial.cshtml:114
      - ProjectLighthouse/Administration/Maintenance/RepeatingTasks/PerformCaseActionsTask.cs:123
      - ProjectLighthouse/Administration/Maintenance/RepeatingTasks/PerformCaseActionsTask.cs:142
      - ProjectLighthouse/Administration/Maintenance/RepeatingTasks/PerformCaseActionsTask.cs:162
  - table: Slots
    column: PlaysLBP2Complete
    spellings:
      PlaysLBP2Complete: FinishesLBP2
    definition:
      - ProjectLighthouse/Types/Entities/Level/SlotEntity.cs:132
      - ProjectLighthouse/Migrations/DatabaseContextModelSnapshot.cs:475
    add:
      ProjectLighthouse/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "PlaysLBP2Complete", table: "Slots", newName: "FinishesLBP2");
        }
    broken:
      - ProjectLighthouse.Servers.GameServer/Controllers/Slots/ScoreController.cs:122
      - ProjectLighthouse/Types/Entities/Level/SlotEntity.cs:151
      - ProjectLighthouse/Types/Serialization/SlotBase.cs:106
  - table: Reports
    column: Players
    spellings:
      Players: PlayersJson
    definition:
      - ProjectLighthouse/Types/Entities/Moderation/GriefReportEntity.cs:22
      - ProjectLighthouse/Migrations/DatabaseContextModelSnapshot.cs:559
    add:
      ProjectLighthouse/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "Players", table: "Reports", newName: "PlayersJson");
        }
    broken:
      - ProjectLighthouse.Servers.GameServer/Controllers/ReportController.cs:51
      - ProjectLighthouse.Servers.Website/Pages/Moderation/ReportPage.cshtml.cs:30
      - ProjectLighthouse.Servers.Website/Pages/Moderation/ReportsPage.cshtml.cs:56
      - ProjectLighthouse.Servers.Website/Pages/Partials/ReportPartial.cshtml:60
  - table: Slots
    column: PlaysLBP2Unique
    spellings:
      PlaysLBP2Unique: VisitorsLBP2
    definition:
      - ProjectLighthouse/Types/Entities/Level/SlotEntity.cs:134
      - ProjectLighthouse/Migrations/DatabaseContextModelSnapshot.cs:478
    add:
      ProjectLighthouse/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "PlaysLBP2Unique", table: "Slots", newName: "VisitorsLBP2");
        }
    broken:
      - ProjectLighthouse.Servers.GameServer/Controllers/Matching/EnterLevelController.cs:49
      - ProjectLighthouse.Servers.GameServer/Types/Categories/MostPlayedCategory.cs:19
      - ProjectLighthouse/Filter/Sorts/UniquePlaysTotalSort.cs:11
      - ProjectLighthouse/Types/Entities/Level/SlotEntity.cs:148
      - ProjectLighthouse/Types/Serialization/SlotBase.cs:105
  - table: Comments
    column: Deleted
    spellings:
      Deleted: Withdrawn
    definition:
      - ProjectLighthouse/Types/Entities/Profile/CommentEntity.cs:39
      - ProjectLighthouse/Migrations/DatabaseContextModelSnapshot.cs:692
    add:
      ProjectLighthouse/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "Deleted", table: "Comments", newName: "Withdrawn");
        }
    broken:
      - ProjectLighthouse.Servers.GameServer/Controllers/CommentController.cs:167
      - ProjectLighthouse.Servers.GameServer/Controllers/CommentController.cs:193
      - ProjectLighthouse.Servers.Website/Controllers/Admin/AdminUserController.cs:113
      - ProjectLighthouse.Servers.Website/Controllers/Moderator/ModerationRemovalController.cs:64
      - ProjectLighthouse.Servers.Website/Controllers/Moderator/ModerationRemovalController.cs:75
      - ProjectLighthouse.Servers.Website/Pages/Partials/CommentsPartial.cshtml:93
      - ProjectLighthouse.Servers.Website/Pages/Partials/CommentsPartial.cshtml:103
      - ProjectLighthouse/Types/Entities/Profile/CommentEntity.cs:54
      - ProjectLighthouse/Types/Serialization/GameComment.cs:77
  - table: Users
    column: Language
    spellings:
      Language: Locale
    definition:
      - ProjectLighthouse/Types/Entities/Profile/UserEntity.cs:114
      - ProjectLighthouse/Migrations/DatabaseContextModelSnapshot.cs:885
    add:
      ProjectLighthouse/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "Language", table: "Users", newName: "Locale");
        }
    broken:
      - ProjectLighthouse.Servers.Website/Pages/Layouts/BaseLayout.cshtml.cs:55
      - ProjectLighthouse.Servers.Website/Pages/Login/PirateSignupPage.cshtml:10
      - ProjectLighthouse.Servers.Website/Pages/Login/PirateSignupPage.cshtml.cs:26
      - ProjectLighthouse.Servers.Website/Pages/UserSettingsPage.cshtml:96
      - ProjectLighthouse.Servers.Website/Pages/UserSettingsPage.cshtml.cs:84
      - ProjectLighthouse.Servers.Website/Pages/UserSettingsPage.cshtml.cs:87
