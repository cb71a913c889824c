import re

import pytest

from support import as_on_windows, blocked, listed, marked


def migration(*lines, name="2020_02_01_step"):
    head = "<?php\nuse Illuminate\\Database\\Migrations\\Migration;\nuse Illuminate\\Support\\Facades\\Schema;\n"
    body = "return new class extends Migration { function up() {\n" + "\n".join(lines) + "\n} };\n"
    return {f"database/migrations/{name}.php": head + body}


def model(name, *lines):
    head = f"<?php namespace App\\Models; class {name} extends \\Illuminate\\Database\\Eloquent\\Model {{"
    return {f"app/Models/{name}.php": "\n".join((head, *lines, "}\n"))}


def script(*lines):
    return {"app/run.php": "\n".join(("<?php use App\\Models\\{Kiln, Potter};", *lines))}


BASE = {
    "composer.json": "{}",
    **migration(
        "Schema::create('potters', function ($t) { $t->id(); $t->integer('peak'); $t->timestamps(); });",
        "Schema::create('kilns', function ($t) { $t->id(); $t->integer('peak'); $t->string('state');",
        "  $t->foreignId('potter_id'); $t->timestamps(); });",
        name="2020_01_01_start",
    ),
    **model("Potter", "function kilns() { return $this->hasMany(Kiln::class); }"),
    **model("Kiln"),
}
RENAME = migration("Schema::table('kilns', fn ($t) => $t->renameColumn('peak', 'top'));")
READERS = {
    "app/Models/Kiln.php": """
        <?php
        namespace App\\Models;

        use Illuminate\\Database\\Eloquent\\{Builder, Casts\\Attribute, Model};

        class Kiln extends Model
        {
            use Fired;

            protected $fillable = ['state', 'peak']; // BREAKS
            protected function casts(): array { return ['peak' => 'integer']; } // BREAKS
            public function getPeakAttribute($value) { return $value + 1; } // BREAKS
            public function owner() { return $this->belongsTo(Potter::class, 'potter_id'); }
            public function scopeHot(Builder $query) { return $query->where('peak', '>', 1); } // BREAKS
            protected function glow(): Attribute
            {
                return Attribute::get(fn ($value, $attributes) => $attributes['peak']); // BREAKS
            }
            public function cool(int $peak): int
            {
                $this->peak -= $peak; // BREAKS
                return $this->owner->peak;
            }
            protected static function booted()
            {
                static::saving(fn ($one) => $one->isDirty('peak')); // BREAKS
            }
        }
    """,
    "app/Models/Fired.php": "<?php namespace App\\Models; trait Fired { function lit() { return $this->peak; } } # BREAKS",
    "app/Http/KilnController.php": """
        <?php
        namespace App\\Http;

        use App\\Models\\{Kiln, Potter};
        use Illuminate\\Support\\Facades\\DB;

        class KilnController
        {
            public function show($request, \\KilnForm $form, Kiln $oven)
            {
                Kiln::hot()->wherePeak(1)->first(); // BREAKS
                Potter::where('peak', 1)->orderBy('peak')->pluck('peak');
                Potter::with('kilns:id,peak')->get(); // BREAKS
                Potter::whereHas('kilns', fn ($query) => $query->whereNull('peak')); // BREAKS
                Kiln::whereExists(fn ($query) => $query->select('peak')->from('potters'));
                Potter::whereExists(fn ($query) => $query->select('peak')->from('kilns')); // BREAKS
                DB::table('potters')->join('kilns as k', 'k.peak', '=', 'potters.id'); // BREAKS
                DB::table('kilns')->select(DB::raw('max(peak) as most')); // BREAKS
                DB::select(<<<SQL
                    select id,
                        peak -- BREAKS
                    from kilns
                    SQL);
                foreach (Potter::first()->kilns as $one) {
                    echo $one?->peak; // BREAKS
                }
                $oven->update($request->validate([
                    'peak' => 'required', // BREAKS
                    'other' => 'exists:potters,peak',
                    'same' => 'required|unique:kilns,peak', // BREAKS
                ]));
                Kiln::create($form->validated());
                Kiln::query()->update([
                    'kilns.peak' => 1, // BREAKS
                    'state' => DB::raw('peak + 1'), // BREAKS
                ]);
                $kiln = json_decode(file_get_contents('kiln.json'));
                echo $kiln->peak;
                return view('kilns.show', compact('oven'))->with('title', __('kiln.peak'));
            }
        }
    """,
    "app/Http/KilnForm.php": "<?php class KilnForm { function rules() { return ['peak' => 'int']; } } // BREAKS",
    "app/Http/KilnResource.php": """
        <?php
        class KilnResource extends Illuminate\\Http\\Resources\\Json\\JsonResource
        {
            public function toArray($request): array
            {
                return [
                    'top' => $this->peak, // BREAKS
                    'peak' => $this->owner->peak,
                ];
            }
        }
    """,
    "resources/views/kilns/show.blade.php": """
        {{-- $oven->peak --}} The peak is, says ada@example.com (in a note),
        @if ($oven->peak > max(1, 2)) BREAKS
            {{ $oven->owner->peak }}
            <x-gauge :value="$oven->peak" /> BREAKS
            <div :class="{ peak: open }">@{{ kiln.peak }}</div>
        @endif
        @include('kilns.row', ['item' => $oven])
    """,
    "resources/views/kilns/row.blade.php": "@php $next = $item->owner @endphp\n{!! $item->peak !!} BREAKS\n{{ $next->peak }}",
    "app/Gauge.php": "<?php class Gauge { public $peak; function show($potter) { return [$this->peak, $potter->peak]; } }",
    "database/factories/KilnFactory.php": "<?php App\\Models\\Kiln::create(['peak' => 1]);",
}


@pytest.mark.parametrize("saved", [str, as_on_windows])
def test_a_rename_blocks_each_reader_and_no_namesake(repo, saved):
    repo.commit({path: saved(text) for path, text in (BASE | READERS).items()})
    assert repo.scan()["blind_spots"] == []
    assert blocked(repo.write(RENAME)) == marked(READERS)


def test_a_column_that_livewire_is_told_to_sort_by_is_listed(repo):
    repo.commit(BASE | {"resources/views/a.blade.php": """<th wire:click="sortBy('peak')">"""})
    (listed,) = repo.write(RENAME).verdict()
    assert listed.startswith("warning field-maybe-read") and listed.endswith("resources/views/a.blade.php:1")


def test_fix_moves_the_methods_that_are_named_for_a_column(repo):
    files = model("Kiln", "function getPeakAttribute($value) { return $value; }") | script("Kiln::wherePeak(1);")
    assert repo.commit(BASE | files).write(RENAME).run("fix", "--write").code == 0
    assert [word for path in files for word in re.findall(r"\w+Top\w*", (repo.root / path).read_text())] == [
        "getTopAttribute",
        "whereTop",
    ]


def test_an_accessor_keeps_the_attribute_but_not_the_column(repo):
    repo.commit(BASE | script("Kiln::first()->peak;", "Kiln::query()->orderBy('peak');"))
    assert blocked(repo.write(RENAME | model("Kiln", "function getPeakAttribute() { return $this->top; }"))) == {
        "app/run.php:3"
    }


def test_an_accessor_keeps_the_name_for_rows_that_are_not_traced(repo):
    added = migration("Schema::table('kilns', fn ($t) => $t->integer('door_count'));", name="2020_01_02_doors")
    repo.commit(BASE | added | script("load()->door_count;")).write(
        migration("Schema::dropColumns('kilns', 'door_count');")
    )
    assert blocked(repo) == {"app/run.php:2"}
    assert blocked(repo.write(model("Kiln", "function doorCount() { return Attribute::get(fn () => 2); }"))) == set()


def test_what_a_query_adds_to_another_tables_row_does_not_block(repo):
    added = migration("Schema::table('kilns', fn ($t) => $t->integer('door_count'));", name="2020_01_02_doors")
    repo.commit(BASE | added | script("Potter::withCount('kilns as door_count')->first()->door_count;"))
    assert blocked(repo.write(migration("Schema::dropColumns('kilns', ['door_count']);"))) == set()


def test_columns_that_eloquent_names_by_itself(repo):
    repo.commit(BASE).write(migration("Schema::table('kilns', fn ($t) => $t->dropColumn('potter_id', 'updated_at'));"))
    assert blocked(repo) == {"app/Models/Potter.php:2", "app/Models/Kiln.php:1"}
    assert blocked(repo.write(model("Potter") | model("Kiln", "const UPDATED_AT = null;"))) == set()


def test_a_new_line_that_names_no_column(repo):
    repo.commit(BASE).write(script("Kiln::where('paek', 1);", "Kiln::first()->from_a_package;"))
    assert blocked(repo) == {"app/run.php:2"}


def test_the_values_of_an_enum_cast(repo):
    enum = "<?php namespace App\\Models; enum State: string { case Cold = 'cold'; case Warm = 'warm'; case New = ''; }"
    files = model("Kiln", "protected $casts = ['state' => State::class];") | {"app/Models/State.php": enum}
    uses = script("Kiln::where('state', 'warm');") | {
        "app/b.php": "<?php namespace App\\Models; Kiln::where('state', State::Warm);"
    }
    repo.commit(BASE | files | uses | {"report.sql": "select id from kilns where state = 'warm';"})
    assert blocked(repo.edit("app/Models/State.php", "'warm'", "'hot'")) == {"app/run.php:2", "report.sql:1"}


def test_a_dump_stands_for_the_migrations_that_were_pruned(repo):
    dump = "CREATE TABLE `kilns` (`id` bigint NOT NULL AUTO_INCREMENT, `peak` int) ENGINE=InnoDB;\n"
    repo.commit({"database/schema/mysql-schema.sql": dump} | model("Kiln") | script("Kiln::first()->peak;"))
    assert repo.write(RENAME).fields()["kilns"] == ["id", "top"]
    assert blocked(repo) == {"app/run.php:2"}


def test_mysql_takes_a_name_in_any_case(repo):
    dump = {"database/schema/mysql-schema.sql": "CREATE TABLE `kilns` (`peakHeat` int) ENGINE=InnoDB;\n"}
    made = migration("Schema::create('kilns', fn ($t) => $t->integer('peakHeat'));", name="2020_01_01_start")
    for earlier in ({}, made):
        repo.commit(dump | earlier | model("Kiln") | script("Kiln::first()->peakHeat;") | migration(""))
        assert blocked(repo.write(migration("Schema::dropColumns('kilns', 'peakHeat');"))) == {"app/run.php:2"}
    assert repo.write(migration("") | dict.fromkeys(made)).verdict() == []


def test_a_rename_for_older_databases_leaves_the_table(repo):
    repo.commit(BASE | migration("if (Schema::hasTable('ovens')) { Schema::rename('ovens', 'kilns'); }"))
    assert "peak" in repo.fields()["public.kilns"]


def test_what_cannot_be_followed_names_its_table(repo):
    steps = migration("Schema::table('kilns', function ($t) { $t->nestedSet(); });", "Kiln::all()->each->save();")
    repo.commit(BASE | steps | model("Kiln", 'function at($side) { return $this->{"{$side}_peak"}; }'))
    assert [spot["reason"] for spot in repo.scan()["blind_spots"]] == [
        "the name `{}_peak` is made at run time, and may be a column of `kilns`",
        "what `nestedSet` does to `kilns` in this migration is not known",
    ]


def test_a_syntax_error_loses_only_its_statement(repo):
    repo.commit(BASE | model("Kiln", "function a() {", "  $x = = 1;", "  return $this->peak;", "}"))
    assert [spot["at"]["line"] for spot in repo.scan()["blind_spots"]] == [3]
    assert blocked(repo.write(RENAME)) == {"app/Models/Kiln.php:4"}


INDIRECT = {
    **script(
        "Kiln::paginate(5, ['peak']); // BREAKS",
        "$query->select('kilns.peak as top_heat'); // BREAKS",
        "if ($a && $thing instanceof Kiln) { echo $thing->peak; } // BREAKS",
        "$thing instanceof Potter && $thing->peak;",
        "$query->selectRaw('max(peak)'); // MAYBE",
        "$query->with('stuff:id,peak'); // MAYBE",
        "Column::make('peak'); // MAYBE",
        "$rules = ['item.peak' => 'required']; // MAYBE",
        "$query->select('potters.peak');",
        "__('a.b', ['peak' => $request->get('peak')]);",
    ),
    **model(
        "Kiln",
        "function beats(self $other) { return $other->peak; } // BREAKS",
        "public static $rules = ['peak' => 'required']; // BREAKS",
        "function peers() { return $this->hasMany(__CLASS__, 'peak'); } // BREAKS",
    ),
    "app/Stoker.php": """
        <?php
        interface KilnRepositoryInterface extends Repository {}
        function stoke(KilnRepositoryInterface $store) {
            $store->update(1, ['peak' => 2]); // BREAKS
            $store->findWhere([['peak', '>', 2]]); // BREAKS
        }
    """,
    "resources/views/edit.blade.php": """
        <input wire:model.live="kiln.peak"> MAYBE
        @include('field', ['name' => 'peak']) MAYBE
        @section('peak')
        <input name="peak"> MAYBE
        <meta name="peak">
    """,
}


def test_a_use_that_cannot_be_followed_is_listed_unless_it_is_seen_to_be_something_else(repo):
    repo.commit(BASE | INDIRECT).write(RENAME)
    assert (blocked(repo), listed(repo)) == (marked(INDIRECT), marked(INDIRECT, "MAYBE"))


def test_a_key_of_a_forms_data_does_not_block(repo):
    data = script(
        "function data($request) { return ['kiln' => ['last_peak' => $request->x]]; }",
        "function read($data) { return $data['kiln']['last_peak']; }",
        "function rules() { $fields = ['last_peak' => ['last_peak', 'int']]; return parse($fields); }",
    )
    column = migration("Schema::table('kilns', fn ($t) => $t->integer('last_peak'));", name="2020_01_02_more")
    repo.commit(BASE | column | data | {"resources/views/form.twig": "{{ filled.last_peak }}"})
    repo.write(migration("Schema::table('kilns', fn ($t) => $t->renameColumn('last_peak', 'top'));"))
    assert not blocked(repo) and "resources/views/form.twig:1" in listed(repo)


@pytest.mark.parametrize("test", ["=== 'sqlite'", "!== 'sqlite'"])
def test_only_one_engines_branch_of_a_migration_is_replayed(repo, test):
    swap = "Schema::table('kilns', function ($t) { $t->dropColumn('peak'); $t->renameColumn('state', 'peak'); });"
    repo.commit(BASE | migration(f"if (DB::getDriverName() {test}) {{ {swap} }} else {{ {swap} }}"))
    (kilns,) = (one for one in repo.scan()["assets"] if one["name"] == "public.kilns")
    assert [one["type"] for one in kilns["fields"] if one["name"] == "peak"] == ["varchar(255)"]
