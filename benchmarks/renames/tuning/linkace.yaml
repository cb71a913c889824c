repo: Kovah/LinkAce
commit: 546fa99ff67d4da3f2a4e3dbadd0c3fc9aa913ee
labelled: by a language model, from reading
skipped:
  keys: 24
  unread: 5
  common: 10
  libraries: 3
renames:
  - table: links
    column: status
    spellings:
      status: status_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_status.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('links', fn ($table) => $table->renameColumn('status', 'status_v2'));
            }
        };
    broken:
      - app/Console/Commands/CheckLinksCommand.php:176
      - app/Console/Commands/CheckLinksCommand.php:191
      - app/Console/Commands/CheckLinksCommand.php:205
      - app/Console/Commands/CheckLinksCommand.php:206
      - app/Console/Commands/UpdateLinkThumbnails.php:19
      - app/Console/Commands/UpdateLinkThumbnails.php:27
      - app/Http/Controllers/App/DashboardController.php:37
      - app/Http/Controllers/Models/LinkController.php:196
      - app/Http/Controllers/Traits/SearchesLinks.php:69
      - app/Models/Link.php:71
      - app/Models/Link.php:78
      - app/Models/Link.php:255
      - app/Models/Link.php:261
      - app/Repositories/LinkRepository.php:42
      - resources/views/models/links/show.blade.php:100
    unsure:
      - app/View/Components/Links/HistoryEntry.php:104
  - table: links
    column: thumbnail
    spellings:
      thumbnail: thumbnail_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_thumbnail.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('links', fn ($table) => $table->renameColumn('thumbnail', 'thumbnail_v2'));
            }
        };
    broken:
      - app/Console/Commands/UpdateLinkThumbnails.php:43
      - app/Models/Link.php:73
      - app/Repositories/LinkRepository.php:37
      - resources/views/models/links/partials/single-card-detailed.blade.php:6
      - resources/views/models/links/partials/single-card-detailed.blade.php:7
      - resources/views/models/links/partials/single-card-detailed.blade.php:9
      - resources/views/models/links/partials/single-detailed.blade.php:8
      - resources/views/models/links/partials/single-detailed.blade.php:9
      - resources/views/models/links/partials/single-detailed.blade.php:11
      - resources/views/models/links/show.blade.php:11
      - resources/views/models/links/show.blade.php:14
  - table: users
    column: remember_token
    spellings:
      remember_token: remember_token_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_remember_token.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('users', fn ($table) => $table->renameColumn('remember_token', 'remember_token_v2'));
            }
        };
    broken:
      - app/Models/User.php:43
