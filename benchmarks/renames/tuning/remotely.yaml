repo: immense/Remotely
commit: 0f023d2d6f11e7a506ede70fdab76adfb73ea161
labelled: by a language model, from reading
skipped:
  common: 0
renames:
  - table: Devices
    column: Notes
    spellings:
      Notes: Remarks
    definition:
      - Shared/Entities/Device.cs:53
      - Server/Migrations/PostgreSql/PostgreSqlDbContextModelSnapshot.cs:421
      - Server/Migrations/SqlServer/SqlServerDbContextModelSnapshot.cs:424
      - Server/Migrations/Sqlite/SqliteDbContextModelSnapshot.cs:414
    add:
      Server/Migrations/PostgreSql/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "Notes", table: "Devices", newName: "Remarks");
        }
      Server/Migrations/SqlServer/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "Notes", table: "Devices", newName: "Remarks");
        }
      Server/Migrations/Sqlite/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "Notes", table: "Devices", newName: "Remarks");
        }
    broken:
      - Server/Components/Devices/DeviceCard.razor:259
      - Server/Components/Devices/DeviceCard.razor:260
      - Server/Components/Devices/DeviceCard.razor.cs:214
      - Server/Components/Devices/DevicesFrame.razor.cs:167
      - Server/Components/Pages/DeviceDetails.razor:193
      - Server/Components/Pages/DeviceDetails.razor:194
      - Server/Components/Pages/DeviceDetails.razor.cs:197
      - Server/Services/DataService.cs:2162
  - table: Devices
    column: TotalMemory
    spellings:
      TotalMemory: InstalledMemory
    definition:
      - Shared/Entities/Device.cs:93
      - Server/Migrations/PostgreSql/PostgreSqlDbContextModelSnapshot.cs:451
      - Server/Migrations/SqlServer/SqlServerDbContextModelSnapshot.cs:454
      - Server/Migrations/Sqlite/SqliteDbContextModelSnapshot.cs:444
    add:
      Server/Migrations/PostgreSql/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "TotalMemory", table: "Devices", newName: "InstalledMemory");
        }
      Server/Migrations/SqlServer/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "TotalMemory", table: "Devices", newName: "InstalledMemory");
        }
      Server/Migrations/Sqlite/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "TotalMemory", table: "Devices", newName: "InstalledMemory");
        }
    broken:
      - Server/Components/Devices/DeviceCard.razor:165
      - Server/Components/Devices/DeviceCard.razor.cs:140
      - Server/Components/Pages/DeviceDetails.razor:138
      - Server/Services/DataService.cs:385
      - Shared/Entities/Device.cs:109
      - Shared/Entities/Device.cs:113
  - table: ScriptRuns
    column: RunOnNextConnect
    spellings:
      RunOnNextConnect: RunsWhenOnline
    definition:
      - Shared/Entities/ScriptRun.cs:28
      - Server/Migrations/PostgreSql/PostgreSqlDbContextModelSnapshot.cs:705
      - Server/Migrations/SqlServer/SqlServerDbContextModelSnapshot.cs:708
      - Server/Migrations/Sqlite/SqliteDbContextModelSnapshot.cs:699
    add:
      Server/Migrations/PostgreSql/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "RunOnNextConnect", table: "ScriptRuns", newName: "RunsWhenOnline");
        }
      Server/Migrations/SqlServer/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "RunOnNextConnect", table: "ScriptRuns", newName: "RunsWhenOnline");
        }
      Server/Migrations/Sqlite/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "RunOnNextConnect", table: "ScriptRuns", newName: "RunsWhenOnline");
        }
    broken:
      - Server/Components/Devices/Terminal.razor.cs:69
      - Server/Components/Scripts/RunScript.razor.cs:134
      - Server/Services/ScriptScheduleDispatcher.cs:67
  - table: ScriptSchedules
    column: NextRun
    spellings:
      NextRun: DueAt
    definition:
      - Shared/Entities/ScriptSchedule.cs:31
      - Server/Migrations/PostgreSql/PostgreSqlDbContextModelSnapshot.cs:750
      - Server/Migrations/SqlServer/SqlServerDbContextModelSnapshot.cs:753
      - Server/Migrations/Sqlite/SqliteDbContextModelSnapshot.cs:743
    add:
      Server/Migrations/PostgreSql/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "NextRun", table: "ScriptSchedules", newName: "DueAt");
        }
      Server/Migrations/SqlServer/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "NextRun", table: "ScriptSchedules", newName: "DueAt");
        }
      Server/Migrations/Sqlite/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "NextRun", table: "ScriptSchedules", newName: "DueAt");
        }
    broken:
      - Server/Components/Scripts/ScriptSchedules.razor:139
      - Server/Components/Scripts/ScriptSchedules.razor.cs:199
      - Server/Services/DataService.cs:1719
      - Server/Services/ScriptScheduleDispatcher.cs:52
      - Server/Services/ScriptScheduleDispatcher.cs:122
      - Server/Services/ScriptScheduleDispatcher.cs:139
      - Server/Services/ScriptScheduleDispatcher.cs:141
      - Server/Services/ScriptScheduleDispatcher.cs:154
      - Server/Services/ScriptScheduleDispatcher.cs:156
  - table: Devices
    column: UsedStorage
    spellings:
      UsedStorage: TakenStorage
    definition:
      - Shared/Entities/Device.cs:119
      - Server/Migrations/PostgreSql/PostgreSqlDbContextModelSnapshot.cs:460
      - Server/Migrations/SqlServer/SqlServerDbContextModelSnapshot.cs:463
      - Server/Migrations/Sqlite/SqliteDbContextModelSnapshot.cs:453
    add:
      Server/Migrations/PostgreSql/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "UsedStorage", table: "Devices", newName: "TakenStorage");
        }
      Server/Migrations/SqlServer/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "UsedStorage", table: "Devices", newName: "TakenStorage");
        }
      Server/Migrations/Sqlite/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "UsedStorage", table: "Devices", newName: "TakenStorage");
        }
    broken:
      - Server/Components/Devices/DeviceCard.razor.cs:137
      - Server/Services/DataService.cs:377
      - Shared/Entities/Device.cs:131
