repo: HDInnovations/UNIT3D-Community-Edition
commit: 44a3aeac1959e15e62cbdfdf6b3f293cb46efb78
labelled: by a language model, from reading
skipped:
  keys: 16
  unread: 1
  common: 13
renames:
  - table: requests
    column: approved_when
    spellings:
      approved_when: approved_when_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_approved_when.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('requests', fn ($table) => $table->renameColumn('approved_when', 'approved_when_v2'));
            }
        };
    broken:
      - app/Http/Controllers/ApprovedRequestFillController.php:53
      - app/Http/Controllers/ApprovedRequestFillController.php:94
      - app/Models/TorrentRequest.php:81
  - table: companies
    column: homepage
    spellings:
      homepage: homepage_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_homepage.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('companies', fn ($table) => $table->renameColumn('homepage', 'homepage_v2'));
            }
        };
    broken:
      - app/Services/Tmdb/Client/Company.php:71
  - table: announces
    column: corrupt
    spellings:
      corrupt: corrupt_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_corrupt.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('announces', fn ($table) => $table->renameColumn('corrupt', 'corrupt_v2'));
            }
        };
    broken:
      - app/Jobs/ProcessAnnounce.php:230
      - resources/views/livewire/announce-search.blade.php:82
      - resources/views/livewire/announce-search.blade.php:121
    unsure:
      - resources/views/livewire/announce-search.blade.php:84
  - table: automatic_torrent_freeleeches
    column: name_regex
    spellings:
      name_regex: name_regex_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_name_regex.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('automatic_torrent_freeleeches', fn ($table) => $table->renameColumn('name_regex', 'name_regex_v2'));
            }
        };
    broken:
      - app/Helpers/TorrentHelper.php:67
      - app/Http/Requests/Staff/StoreAutomaticTorrentFreeleechRequest.php:32
      - app/Http/Requests/Staff/UpdateAutomaticTorrentFreeleechRequest.php:32
      - resources/views/Staff/automatic-torrent-freeleech/edit.blade.php:63
      - resources/views/Staff/automatic-torrent-freeleech/index.blade.php:47
    unsure:
      - resources/views/Staff/automatic-torrent-freeleech/create.blade.php:51
      - resources/views/Staff/automatic-torrent-freeleech/create.blade.php:53
      - resources/views/Staff/automatic-torrent-freeleech/create.blade.php:56
      - resources/views/Staff/automatic-torrent-freeleech/create.blade.php:58
      - resources/views/Staff/automatic-torrent-freeleech/edit.blade.php:58
      - resources/views/Staff/automatic-torrent-freeleech/edit.blade.php:60
      - resources/views/Staff/automatic-torrent-freeleech/edit.blade.php:65
  - table: failed_login_attempts
    column: ip_address
    spellings:
      ip_address: ip_address_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_ip_address.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('failed_login_attempts', fn ($table) => $table->renameColumn('ip_address', 'ip_address_v2'));
            }
        };
    broken:
      - app/Http/Livewire/FailedLoginSearch.php:60
      - app/Http/Livewire/FailedLoginSearch.php:61
      - app/Http/Livewire/FailedLoginSearch.php:82
      - app/Models/FailedLoginAttempt.php:45
      - app/Providers/FortifyServiceProvider.php:198
      - resources/views/livewire/failed-login-search.blade.php:79
      - resources/views/livewire/failed-login-search.blade.php:99
      - resources/views/livewire/failed-login-search.blade.php:135
    unsure:
      - resources/views/livewire/failed-login-search.blade.php:81
  - table: applications
    column: moderated_at
    spellings:
      moderated_at: moderated_at_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_moderated_at.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('applications', fn ($table) => $table->renameColumn('moderated_at', 'moderated_at_v2'));
            }
        };
    broken:
      - app/Http/Controllers/Staff/ApplicationController.php:65
      - app/Http/Controllers/Staff/ApplicationController.php:91
      - app/Models/Application.php:54
  - table: history
    column: refunded_download
    spellings:
      refunded_download: refunded_download_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_refunded_download.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('history', fn ($table) => $table->renameColumn('refunded_download', 'refunded_download_v2'));
            }
        };
    broken:
      - app/Console/Commands/AutoRefundDownload.php:55
      - app/Console/Commands/AutoRefundDownload.php:71
      - app/Http/Controllers/User/UserController.php:74
      - app/Http/Livewire/HistorySearch.php:114
      - app/Http/Livewire/HistorySearch.php:138
      - resources/views/livewire/history-search.blade.php:348
      - resources/views/livewire/history-search.blade.php:445
      - resources/views/livewire/history-search.blade.php:446
      - resources/views/torrent/history.blade.php:144
    unsure:
      - resources/views/livewire/history-search.blade.php:352
  - table: topics
    column: invalid
    spellings:
      invalid: invalid_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_invalid.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('topics', fn ($table) => $table->renameColumn('invalid', 'invalid_v2'));
            }
        };
    broken:
      - app/Http/Requests/UpdateTopicLabelRequest.php:40
      - app/Models/Topic.php:69
      - resources/views/components/forum/topic-listing.blade.php:44
      - resources/views/forum/topic/show.blade.php:248
      - resources/views/livewire/topic-post-search.blade.php:22
      - resources/views/livewire/topic-post-search.blade.php:39
    unsure:
      - resources/views/forum/topic/show.blade.php:241
      - resources/views/forum/topic/show.blade.php:245
      - resources/views/livewire/forum-category-topic-search.blade.php:87
      - resources/views/livewire/forum-topic-search.blade.php:129
      - resources/views/livewire/topic-search.blade.php:110
