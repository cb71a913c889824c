repo: GZTimeWalker/GZCTF
commit: dc6bf5251eea7faa6a254d5c4a84f1cfe14fd0f9
labelled: by a language model, from reading
skipped:
  common: 1
renames:
  - table: AspNetUsers
    column: RealName
    spellings:
      RealName: LegalName
    definition:
      - src/GZCTF/Models/Data/UserInfo.cs:58
      - src/GZCTF/Migrations/AppDbContextModelSnapshot.cs:1048
    add:
      src/GZCTF/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "RealName", table: "AspNetUsers", newName: "LegalName");
        }
    broken:
      - src/GZCTF/Controllers/AdminController.cs:317
      - src/GZCTF/Models/Data/UserInfo.cs:98
      - src/GZCTF/Models/Data/UserInfo.cs:113
      - src/GZCTF/Models/Data/UserInfo.cs:122
      - src/GZCTF/Models/Request/Account/ProfileUserInfoModel.cs:60
      - src/GZCTF/Models/Request/Admin/UserCreateModel.cs:70
      - src/GZCTF/Models/Request/Admin/UserInfoModel.cs:85
      - src/GZCTF/Models/Request/Info/TeamInfoModel.cs:57
      - src/GZCTF/Models/Request/Info/TeamInfoModel.cs:80
      - src/GZCTF/Utils/ExcelHelper.cs:182
  - table: GameChallenges
    column: ContainerImage
    spellings:
      ContainerImage: DockerImage
    definition:
      - src/GZCTF/Models/Data/Challenge.cs:66
      - src/GZCTF/Migrations/AppDbContextModelSnapshot.cs:261
      - src/GZCTF/Migrations/AppDbContextModelSnapshot.cs:549
    add:
      src/GZCTF/Migrations/20990101000000_RenameGameChallenges.cs: |
        class RenameGameChallenges : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "ContainerImage", table: "GameChallenges", newName: "DockerImage");
        }
      src/GZCTF/Migrations/20990101000000_RenameExerciseChallenges.cs: |
        class RenameExerciseChallenges : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "ContainerImage", table: "ExerciseChallenges", newName: "DockerImage");
        }
    broken:
      - src/GZCTF/Controllers/EditController.cs:771
      - src/GZCTF/Controllers/EditController.cs:784
      - src/GZCTF/Models/Data/GameChallenge.cs:69
      - src/GZCTF/Models/Request/Edit/ChallengeEditDetailModel.cs:169
      - src/GZCTF/Models/Transfer/TransferExtensions.cs:116
      - src/GZCTF/Models/Transfer/TransferExtensions.cs:273
      - src/GZCTF/Repositories/ExerciseInstanceRepository.cs:121
      - src/GZCTF/Repositories/ExerciseInstanceRepository.cs:162
      - src/GZCTF/Repositories/GameInstanceRepository.cs:119
      - src/GZCTF/Repositories/GameInstanceRepository.cs:173
      - src/GZCTF/Services/Transfer/GameImportService.cs:407
  - table: Posts
    column: Content
    spellings:
      Content: BodyText
    definition:
      - src/GZCTF/Models/Data/Post.cs:31
      - src/GZCTF/Migrations/AppDbContextModelSnapshot.cs:862
    add:
      src/GZCTF/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "Content", table: "Posts", newName: "BodyText");
        }
    broken:
      - src/GZCTF/Models/Data/Post.cs:71
      - src/GZCTF/Models/Request/Info/PostDetailModel.cs:69
      - src/GZCTF/Utils/PrelaunchHelper.cs:37
  - table: ExerciseChallenges
    column: Credit
    spellings:
      Credit: EarnsCredit
    definition:
      - src/GZCTF/Models/Data/ExerciseChallenge.cs:8
      - src/GZCTF/Migrations/AppDbContextModelSnapshot.cs:268
    add:
      src/GZCTF/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "Credit", table: "ExerciseChallenges", newName: "EarnsCredit");
        }
    broken:
      - src/GZCTF/Models/Request/Exercise/ExerciseDetailModel.cs:63
  - table: GameChallenges
    column: EnableTrafficCapture
    spellings:
      EnableTrafficCapture: CapturesTraffic
    definition:
      - src/GZCTF/Models/Data/GameChallenge.cs:12
      - src/GZCTF/Migrations/AppDbContextModelSnapshot.cs:565
    add:
      src/GZCTF/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "EnableTrafficCapture", table: "GameChallenges", newName: "CapturesTraffic");
        }
    broken:
      - src/GZCTF/Models/Data/Container.cs:98
      - src/GZCTF/Models/Data/GameChallenge.cs:91
      - src/GZCTF/Models/Request/Edit/ChallengeEditDetailModel.cs:175
      - src/GZCTF/Models/Transfer/TransferExtensions.cs:88
      - src/GZCTF/Models/Transfer/TransferExtensions.cs:265
      - src/GZCTF/Repositories/GameChallengeRepository.cs:65
      - src/GZCTF/Repositories/GameInstanceRepository.cs:178
      - src/GZCTF/Services/Transfer/GameImportService.cs:404
    unsure:
      - src/GZCTF/Controllers/ProxyController.cs:96
  - table: AspNetUsers
    column: LastVisitedUtc
    spellings:
      LastVisitedUtc: LastSeenUtc
    definition:
      - src/GZCTF/Models/Data/UserInfo.cs:40
      - src/GZCTF/Migrations/AppDbContextModelSnapshot.cs:1022
    add:
      src/GZCTF/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "LastVisitedUtc", table: "AspNetUsers", newName: "LastSeenUtc");
        }
    broken:
      - src/GZCTF/Controllers/AccountController.cs:258
      - src/GZCTF/Middlewares/PrivilegeAuthentication.cs:52
      - src/GZCTF/Models/Data/UserInfo.cs:82
      - src/GZCTF/Models/Request/Admin/UserInfoModel.cs:88
  - table: Teams
    column: AvatarHash
    spellings:
      AvatarHash: AvatarDigest
    definition:
      - src/GZCTF/Models/Data/Team.cs:30
      - src/GZCTF/Migrations/AppDbContextModelSnapshot.cs:950
    add:
      src/GZCTF/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "AvatarHash", table: "Teams", newName: "AvatarDigest");
        }
    broken:
      - src/GZCTF/Controllers/TeamController.cs:510
      - src/GZCTF/Controllers/TeamController.cs:511
      - src/GZCTF/Controllers/TeamController.cs:518
      - src/GZCTF/Models/Data/Team.cs:50
  - table: Participations
    column: Token
    spellings:
      Token: TeamSecret
    definition:
      - src/GZCTF/Models/Data/Participation.cs:29
      - src/GZCTF/Migrations/AppDbContextModelSnapshot.cs:831
    add:
      src/GZCTF/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "Token", table: "Participations", newName: "TeamSecret");
        }
    broken:
      - src/GZCTF/Controllers/GameController.cs:242
      - src/GZCTF/Controllers/GameController.cs:778
      - src/GZCTF/Models/Data/Challenge.cs:125
  - table: Files
    column: Hash
    spellings:
      Hash: Digest
    definition:
      - src/GZCTF/Models/Data/LocalFile.cs:19
      - src/GZCTF/Migrations/AppDbContextModelSnapshot.cs:745
      - src/GZCTF/Migrations/AppDbContextModelSnapshot.cs:762
    add:
      src/GZCTF/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "Hash", table: "Files", newName: "Digest");
        }
    broken:
      - src/GZCTF/Controllers/AccountController.cs:551
      - src/GZCTF/Controllers/AccountController.cs:557
      - src/GZCTF/Controllers/AdminController.cs:138
      - src/GZCTF/Controllers/AdminController.cs:139
      - src/GZCTF/Controllers/AssetsController.cs:98
      - src/GZCTF/Controllers/EditController.cs:323
      - src/GZCTF/Controllers/TeamController.cs:518
      - src/GZCTF/Controllers/TeamController.cs:521
      - src/GZCTF/Models/Data/LocalFile.cs:8
      - src/GZCTF/Models/Data/LocalFile.cs:50
      - src/GZCTF/Models/Data/LocalFile.cs:55
      - src/GZCTF/Models/Transfer/TransferExtensions.cs:145
      - src/GZCTF/Repositories/BlobRepository.cs:47
      - src/GZCTF/Repositories/BlobRepository.cs:96
      - src/GZCTF/Repositories/BlobRepository.cs:113
      - src/GZCTF/Repositories/BlobRepository.cs:131
      - src/GZCTF/Repositories/BlobRepository.cs:143
      - src/GZCTF/Repositories/BlobRepository.cs:165
      - src/GZCTF/Repositories/BlobRepository.cs:203
      - src/GZCTF/Repositories/BlobRepository.cs:211
      - src/GZCTF/Repositories/BlobRepository.cs:215
      - src/GZCTF/Services/Transfer/GameExportService.cs:209
      - src/GZCTF/Services/Transfer/GameImportService.cs:583
      - src/GZCTF/Utils/TarHelper.cs:43
