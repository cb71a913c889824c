repo: firefly-iii/firefly-iii
commit: a95b82b14cb01b6e40491f2a94c53b47b71766e7
labelled: by a language model, from reading
skipped:
  keys: 69
  unread: 1
  common: 35
renames:
  - table: period_statistics
    column: end_tz
    spellings:
      end_tz: end_tz_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_end_tz.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('period_statistics', fn ($table) => $table->renameColumn('end_tz', 'end_tz_v2'));
            }
        };
    broken:
      - app/Repositories/PeriodStatistic/PeriodStatisticRepository.php:168
      - app/Repositories/PeriodStatistic/PeriodStatisticRepository.php:197
  - table: transactions
    column: native_foreign_amount
    spellings:
      native_foreign_amount: native_foreign_amount_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_native_foreign_amount.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('transactions', fn ($table) => $table->renameColumn('native_foreign_amount', 'native_foreign_amount_v2'));
            }
        };
    broken:
      - app/Handlers/Observer/TransactionObserver.php:68
      - app/Helpers/Collector/GroupCollector.php:149
      - app/Models/Transaction.php:57
      - app/Models/Transaction.php:192
      - app/Services/Internal/Recalculate/PrimaryAmountRecalculationService.php:464
      - app/Services/Internal/Recalculate/PrimaryAmountRecalculationService.php:466
  - table: tags
    column: tag_mode
    spellings:
      tag_mode: tag_mode_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_tag_mode.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('tags', fn ($table) => $table->renameColumn('tag_mode', 'tag_mode_v2'));
            }
        };
    broken:
      - app/Factory/TagFactory.php:50
      - app/Models/Tag.php:51
      - resources/views/accounts/reconcile/show.twig:85
      - resources/views/accounts/reconcile/show.twig:88
      - resources/views/accounts/reconcile/show.twig:91
  - table: transaction_currency_user
    column: user_default
    spellings:
      user_default: user_default_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_user_default.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('transaction_currency_user', fn ($table) => $table->renameColumn('user_default', 'user_default_v2'));
            }
        };
    broken:
      - app/Console/Commands/Upgrade/UpgradesCurrencyPreferences.php:150
      - app/Models/TransactionCurrency.php:112
      - app/User.php:160
  - table: recurrences_repetitions
    column: repetition_moment
    spellings:
      repetition_moment: repetition_moment_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_repetition_moment.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('recurrences_repetitions', fn ($table) => $table->renameColumn('repetition_moment', 'repetition_moment_v2'));
            }
        };
    broken:
      - app/Http/Controllers/Json/RecurrenceController.php:115
      - app/Http/Controllers/Recurring/EditController.php:113
      - app/Http/Controllers/Recurring/EditController.php:114
      - app/Jobs/CreateRecurringTransactions.php:361
      - app/Models/RecurrenceRepetition.php:45
      - app/Models/RecurrenceRepetition.php:51
      - app/Repositories/Recurring/RecurringRepository.php:276
      - app/Repositories/Recurring/RecurringRepository.php:279
      - app/Repositories/Recurring/RecurringRepository.php:282
      - app/Repositories/Recurring/RecurringRepository.php:285
      - app/Repositories/Recurring/RecurringRepository.php:391
      - app/Repositories/Recurring/RecurringRepository.php:394
      - app/Repositories/Recurring/RecurringRepository.php:397
      - app/Repositories/Recurring/RecurringRepository.php:400
      - app/Repositories/Recurring/RecurringRepository.php:428
      - app/Repositories/Recurring/RecurringRepository.php:431
      - app/Repositories/Recurring/RecurringRepository.php:434
      - app/Repositories/Recurring/RecurringRepository.php:437
      - app/Repositories/Recurring/RecurringRepository.php:480
      - app/Repositories/Recurring/RecurringRepository.php:491
      - app/Repositories/Recurring/RecurringRepository.php:498
      - app/Repositories/Recurring/RecurringRepository.php:503
      - app/Repositories/Recurring/RecurringRepository.php:511
      - app/Services/Internal/Support/RecurringTransactionTrait.php:80
      - app/Services/Internal/Update/RecurrenceUpdateService.php:127
      - app/Services/Internal/Update/RecurrenceUpdateService.php:268
      - app/Support/Export/ExportDataGenerator.php:654
      - app/Support/JsonApi/Enrichments/RecurringEnrichment.php:120
      - app/Support/JsonApi/Enrichments/RecurringEnrichment.php:131
      - app/Support/JsonApi/Enrichments/RecurringEnrichment.php:138
      - app/Support/JsonApi/Enrichments/RecurringEnrichment.php:143
      - app/Support/JsonApi/Enrichments/RecurringEnrichment.php:158
      - app/Support/JsonApi/Enrichments/RecurringEnrichment.php:382
  - table: tags
    column: date_tz
    spellings:
      date_tz: date_tz_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_date_tz.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('tags', fn ($table) => $table->renameColumn('date_tz', 'date_tz_v2'));
            }
        };
    broken:
      - app/Models/Tag.php:51
  - table: piggy_banks
    column: start_date_tz
    spellings:
      start_date_tz: start_date_tz_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_start_date_tz.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('piggy_banks', fn ($table) => $table->renameColumn('start_date_tz', 'start_date_tz_v2'));
            }
        };
    broken:
      - app/Factory/PiggyBankFactory.php:255
      - app/Models/PiggyBank.php:57
      - app/Repositories/PiggyBank/ModifiesPiggyBanks.php:390
  - table: piggy_bank_repetitions
    column: target_date
    spellings:
      target_date: target_date_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_target_date.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('piggy_bank_repetitions', fn ($table) => $table->renameColumn('target_date', 'target_date_v2'));
            }
        };
    broken:
      - app/Console/Commands/Correction/CorrectsTimezoneInformation.php:55
      - app/Models/PiggyBankRepetition.php:39
      - app/Models/PiggyBankRepetition.php:60
      - app/Models/PiggyBankRepetition.php:76
      - app/Models/PiggyBankRepetition.php:94
      - app/Models/PiggyBankRepetition.php:95
  - table: transaction_currency_user_group
    column: group_default
    spellings:
      group_default: group_default_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_group_default.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('transaction_currency_user_group', fn ($table) => $table->renameColumn('group_default', 'group_default_v2'));
            }
        };
    broken:
      - app/Console/Commands/Upgrade/UpgradesCurrencyPreferences.php:151
      - app/Models/TransactionCurrency.php:104
      - app/Models/UserGroup.php:129
      - app/Repositories/Currency/CurrencyRepository.php:160
      - app/Repositories/Currency/CurrencyRepository.php:168
      - app/Repositories/Currency/CurrencyRepository.php:293
      - app/Repositories/Currency/CurrencyRepository.php:296
      - app/Repositories/Currency/CurrencyRepository.php:316
      - app/Repositories/Currency/CurrencyRepository.php:389
      - app/Repositories/Currency/CurrencyRepository.php:391
      - app/Repositories/Currency/CurrencyRepository.php:470
      - app/Support/Amount.php:306
      - app/Support/Amount.php:311
  - table: recurrences
    column: first_date
    spellings:
      first_date: first_date_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_first_date.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('recurrences', fn ($table) => $table->renameColumn('first_date', 'first_date_v2'));
            }
        };
    broken:
      - app/Console/Commands/Correction/CorrectsTimezoneInformation.php:57
      - app/Factory/RecurrenceFactory.php:109
      - app/Http/Controllers/Recurring/IndexController.php:109
      - app/Http/Controllers/Recurring/IndexController.php:110
      - app/Jobs/CreateRecurringTransactions.php:192
      - app/Jobs/CreateRecurringTransactions.php:369
      - app/Jobs/CreateRecurringTransactions.php:448
      - app/Models/Recurrence.php:62
      - app/Models/Recurrence.php:153
      - app/Repositories/Recurring/RecurringRepository.php:571
      - app/Services/Internal/Update/RecurrenceUpdateService.php:69
      - app/Support/Export/ExportDataGenerator.php:624
      - app/Support/JsonApi/Enrichments/RecurringEnrichment.php:362
      - app/Transformers/RecurrenceTransformer.php:54
  - table: piggy_banks
    column: target_date_tz
    spellings:
      target_date_tz: target_date_tz_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_target_date_tz.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('piggy_banks', fn ($table) => $table->renameColumn('target_date_tz', 'target_date_tz_v2'));
            }
        };
    broken:
      - app/Factory/PiggyBankFactory.php:256
      - app/Models/PiggyBank.php:59
      - app/Repositories/PiggyBank/ModifiesPiggyBanks.php:386
  - table: transactions
    column: balance_before
    spellings:
      balance_before: balance_before_v2
    definition: []
    add:
      database/migrations/2099_01_01_000000_rename_balance_before.php: |
        <?php

        use Illuminate\Database\Migrations\Migration;
        use Illuminate\Support\Facades\Schema;

        return new class extends Migration {
            public function up(): void
            {
                Schema::table('transactions', fn ($table) => $table->renameColumn('balance_before', 'balance_before_v2'));
            }
        };
    broken:
      - app/Models/Transaction.php:186
      - app/Support/Models/AccountBalanceCalculator.php:168
