repo: Kareadita/Kavita
commit: ed7e9d4a6e85c2ec04803ca86fb3d2b5ca15581a
labelled: by a language model, from reading
skipped:
  common: 8
  inherited: 2
renames:
  - table: ExternalReview
    column: Tagline
    spellings:
      Tagline: Headline
    definition:
      - API/Entities/Metadata/ExternalReview.cs:12
      - API/Data/Migrations/DataContextModelSnapshot.cs:1347
    add:
      API/Data/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "Tagline", table: "ExternalReview", newName: "Headline");
        }
    broken:
      - API/DTOs/SeriesDetail/UserReviewDto.cs:16
  - table: SeriesMetadata
    column: ColoristLocked
    spellings:
      ColoristLocked: ColoristFixed
    definition:
      - API/Entities/Metadata/SeriesMetadata.cs:60
      - API/Data/Migrations/DataContextModelSnapshot.cs:1427
    add:
      API/Data/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "ColoristLocked", table: "SeriesMetadata", newName: "ColoristFixed");
        }
    broken:
      - API/DTOs/SeriesMetadataDto.cs:78
      - API/Services/SeriesService.cs:219
      - API/Services/SeriesService.cs:286
      - API/Services/Tasks/Scanner/ProcessSeries.cs:332
  - table: SeriesMetadata
    column: SummaryLocked
    spellings:
      SummaryLocked: SummaryFixed
    definition:
      - API/Entities/Metadata/SeriesMetadata.cs:47
      - API/Data/Migrations/DataContextModelSnapshot.cs:1488
    add:
      API/Data/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "SummaryLocked", table: "SeriesMetadata", newName: "SummaryFixed");
        }
    broken:
      - API/DTOs/SeriesMetadataDto.cs:65
      - API/Services/SeriesService.cs:146
      - API/Services/SeriesService.cs:296
      - API/Services/Tasks/Scanner/ProcessSeries.cs:306
  - table: Library
    column: ManageReadingLists
    spellings:
      ManageReadingLists: KeepsReadingLists
    definition:
      - API/Entities/Library.cs:39
      - API/Data/Migrations/DataContextModelSnapshot.cs:1089
    add:
      API/Data/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "ManageReadingLists", table: "Library", newName: "KeepsReadingLists");
        }
    broken:
      - API/Controllers/LibraryController.cs:402
      - API/Controllers/LibraryController.cs:596
      - API/DTOs/LibraryDto.cs:41
      - API/Helpers/Builders/LibraryBuilder.cs:85
      - API/Services/ReadingListService.cs:435
      - API/Services/Tasks/Scanner/ProcessSeries.cs:187
  - table: ReadingList
    column: EndingMonth
    spellings:
      EndingMonth: FinalMonth
    definition:
      - API/Entities/ReadingList.cs:57
      - API/Data/Migrations/DataContextModelSnapshot.cs:1614
    add:
      API/Data/Migrations/20990101000000_Rename.cs: |
        class Rename : Migration {
            protected override void Up(MigrationBuilder b) => b.RenameColumn(name: "EndingMonth", table: "ReadingList", newName: "FinalMonth");
        }
    broken:
      - API/DTOs/ReadingLists/ReadingListDto.cs:40
      - API/Services/ReadingListService.cs:179
      - API/Services/ReadingListService.cs:314
      - API/Services/ReadingListService.cs:743
