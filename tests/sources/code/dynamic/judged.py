"""Active Record and Eloquent run a small application on SQLite, and must agree with what we read in it.

`make test-frameworks` runs these.
"""

import json
import sqlite3
import subprocess

import pytest

from support import blocked

RAILS = {
    "Gemfile": "",
    "db/migrate/1_start.rb": """
        class Start < ActiveRecord::Migration[6.1]
          def change
            create_table(:people) { |t| t.string :name, :nick, null: false, default: ""; t.integer :peak }
            create_table :ovens do |t|
              t.references :person, null: false
              t.references :owner, polymorphic: true
              t.column :peak, :integer
              t.string :old
              t.timestamps
            end
            create_table(:glazes, primary_key: :code, id: :string) { |t| t.decimal :cost, precision: 8, scale: 2 }
            create_join_table :glazes, :people
            create_table(:scrap, id: false) { |t| t.text :note }
          end
        end
    """,
    "db/migrate/2_more.rb": """
        class More < ActiveRecord::Migration[6.1]
          def change
            rename_table :ovens, :kilns
            %w[a b].each { |side| add_column :kilns, "door_#{side}", :boolean }
            change_table :kilns do |t|
              t.rename :old, :label
              t.remove :door_b, type: :boolean
              t.remove_references :owner, polymorphic: true
            end
            change_column_null :people, :nick, true
            reversible do |way|
              way.up { execute "alter table glazes add column tint text" }
              way.down { remove_column :glazes, :tint }
            end
            add_timestamps :glazes, null: true
            drop_table :scrap
          end
        end
    """,
    "app/models.rb": """
        class Person < ActiveRecord::Base
          has_many :kilns
        end
        class Kiln < ActiveRecord::Base
          belongs_to :person
        end
    """,
    "app/uses.rb": """
        Kiln.first.peak
        Kiln.first.person.peak
        Kiln.first.peak_changed?
        Kiln.find_by_peak(1)
        Kiln.where(peak: 1).to_a
        Person.where(peak: 1).to_a
        Kiln.where("peak > 0").to_a
        Kiln.where("person_id in (select id from people where people.peak > 0)").to_a
        Person.joins(:kilns).where(kilns: { peak: 1 }).to_a
        Person.first.kilns.map(&:peak)
        Kiln.new(peak: 1)
        Kiln.first.update(label: "peak")
        Kiln.first.slice(:id, :peak)
        Kiln.order("kilns.peak desc").to_a
        Kiln.includes(:person).map { |one| one.person.peak }
    """,
}
RAILS_RENAME = {
    "db/migrate/3_top.rb": "class Top < ActiveRecord::Migration[6.1]\ndef up = rename_column(:kilns, :peak, :top)\nend"
}
RUN_RAILS = """
    require "active_record"
    require "json"
    ActiveRecord::Migration.verbose = false
    ActiveRecord::Base.establish_connection(adapter: "sqlite3", database: ARGV[0])
    ActiveRecord::MigrationContext.new("db/migrate", ActiveRecord::SchemaMigration).migrate
    load "app/models.rb"
    Person.create!(peak: 1).kilns.create!
    fails = File.readlines("app/uses.rb").each_with_index.filter_map { |code, at| (eval(code); nil) rescue at + 1 }
    puts fails.to_json
"""


def migration(*lines):
    head = "<?php\nuse Illuminate\\Support\\Facades\\{DB, Schema};\n"
    opening = "return new class extends Illuminate\\Database\\Migrations\\Migration { function up() {\n"
    return head + opening + "\n".join(lines) + "\n} };\n"


LARAVEL = {
    "composer.json": "{}",
    "database/migrations/2020_01_01_start.php": migration(
        "Schema::create('people', function ($t) { $t->id(); $t->integer('peak')->nullable(); $t->rememberToken(); });",
        "Schema::create('ovens', function ($t) { $t->increments('id'); $t->foreignId('person_id');",
        "  $t->nullableMorphs('owner'); $t->unsignedInteger('peak')->default(1); $t->string('old')->nullable();",
        "  $t->timestamps(); $t->softDeletesTz(); });",
        "Schema::create('scrap', fn ($t) => $t->uuid('id')->primary());",
    ),
    "database/migrations/2020_01_02_more.php": migration(
        "Schema::rename('ovens', 'kilns');",
        "foreach (['a', 'b'] as $side) { Schema::table('kilns', fn ($t) => $t->boolean(\"door_$side\")->nullable()); }",
        "Schema::table('kilns', fn ($t) => $t->renameColumn('old', 'label'));",
        "Schema::table('kilns', fn ($t) => $t->dropColumn(['door_b']));",
        "Schema::table('kilns', fn ($t) => $t->dropSoftDeletes());",
        "DB::statement('alter table people add column tint text');",
        "Schema::table('scrap', fn ($t) => $t->drop());",
    ),
    "app/models.php": """
        <?php
        class Person extends Illuminate\\Database\\Eloquent\\Model {
            public $timestamps = false;
            protected $guarded = [];
            function kilns() { return $this->hasMany(Kiln::class); }
        }
        class Kiln extends Illuminate\\Database\\Eloquent\\Model {
            protected $guarded = [];
            function person() { return $this->belongsTo(Person::class); }
        }
    """,
    "app/uses.php": """
        <?php
        Kiln::first()->peak;
        Kiln::first()->person->peak;
        Kiln::where('peak', 1)->first();
        Kiln::wherePeak(1)->first();
        Person::where('peak', 1)->first();
        Kiln::whereRaw('peak > 0')->first();
        Person::whereHas('kilns', fn ($query) => $query->where('kilns.peak', 1))->first();
        Kiln::whereHas('person', fn ($query) => $query->where('peak', 1))->first();
        Person::first()->kilns->map(fn ($one) => $one->peak)->first();
        Kiln::create(['person_id' => 1, 'peak' => 1]);
        Kiln::first()->update(['label' => 'peak']);
        Illuminate\\Support\\Facades\\DB::table('kilns as k')->where('k.peak', 1)->first();
        Person::join('kilns', 'kilns.person_id', '=', 'people.id')->value('people.peak');
    """,
}
LARAVEL_RENAME = {
    "database/migrations/2020_01_03_top.php": migration(
        "Schema::table('kilns', fn ($t) => $t->renameColumn('peak', 'top'));"
    )
}
# Eloquent gives null for an attribute that is not there, so a line also fails if it finds nothing.
RUN_LARAVEL = """
    require 'Illuminate/Database/autoload.php';
    require 'Doctrine/DBAL/autoload.php';
    $capsule = new Illuminate\\Database\\Capsule\\Manager;
    touch($argv[1]);
    $capsule->addConnection(['driver' => 'sqlite', 'database' => $argv[1]]);
    $capsule->bootEloquent();
    $schema = $capsule->getConnection()->getSchemaBuilder();
    $capsule->getContainer()->instance('db', $capsule->getDatabaseManager());
    $capsule->getContainer()->instance('db.schema', $schema);
    Illuminate\\Support\\Facades\\Facade::setFacadeApplication($capsule->getContainer());
    foreach (glob('database/migrations/*') as $path) (require $path)->up();
    require 'app/models.php';
    Person::create(['peak' => 1])->kilns()->create();
    $fails = [];
    foreach (array_slice(file('app/uses.php'), 1) as $at => $code) {
        try { $found = eval("return $code"); } catch (Throwable) { $found = null; }
        if (!$found) $fails[] = $at + 2;
    }
    echo json_encode($fails);
"""


@pytest.mark.parametrize(
    ("files", "rename", "command", "uses"),
    [
        (RAILS, RAILS_RENAME, ["ruby", "-e", RUN_RAILS], "app/uses.rb"),
        (LARAVEL, LARAVEL_RENAME, ["php", "-r", RUN_LARAVEL], "app/uses.php"),
    ],
    ids=["rails", "laravel"],
)
def test_the_framework_agrees(repo, tmp_path, files, rename, command, uses):
    def failing(database):
        done = subprocess.run([*command, tmp_path / database], cwd=repo.root, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return {f"{uses}:{line}" for line in json.loads(done.stdout)}

    repo.commit(files)
    assert failing("before.db") == set()
    listing = """
        select m.name, c.name, not (c."notnull" or c.pk) from sqlite_master m, pragma_table_info(m.name) c
        where m.type = 'table' and m.name not in ('sqlite_sequence', 'schema_migrations', 'ar_internal_metadata')
    """
    tables = [one for one in repo.scan()["assets"] if one["kind"] == "table"]
    ours = {(one["name"].rpartition(".")[2], f["name"], f["nullable"]) for one in tables for f in one["fields"]}
    assert ours == set(sqlite3.connect(tmp_path / "before.db").execute(listing))
    broken = blocked(repo.write(rename))
    assert broken == failing("after.db") and len(broken) > 5


@pytest.mark.parametrize(
    ("files", "command"),
    [(RAILS, ["ruby", "-e", RUN_RAILS]), (LARAVEL, ["php", "-r", RUN_LARAVEL])],
    ids=["rails", "laravel"],
)
def test_the_framework_runs_what_rename_writes(repo, tmp_path, files, command):
    assert repo.commit(files).run("rename", "kilns.peak", "top", "--write").code == 0
    done = subprocess.run([*command, tmp_path / "a.db"], cwd=repo.root, capture_output=True, text=True)
    assert (done.returncode, json.loads(done.stdout)) == (0, [])
    assert sqlite3.connect(tmp_path / "a.db").execute("select top from kilns").fetchall()
