import pytest

from support import as_on_windows, blocked, listed, marked, place

SCHEMA = """
    ActiveRecord::Schema[7.1].define(version: 1) do
      create_table "kilns" do |t|
        t.integer "peak"
        t.integer "state"
        t.bigint "potter_id"
      end
      create_table "potters" do |t|
        t.integer "peak"
      end
    end
"""
BASE = {
    "Gemfile": "gem 'rails'\n",
    "db/schema.rb": SCHEMA,
    "app/models/application_record.rb": """
        class ApplicationRecord < ActiveRecord::Base
          primary_abstract_class
        end
    """,
    "app/models/potter.rb": "class Potter < ApplicationRecord\n  has_many :kilns\nend\n",
    "app/models/kiln.rb": "class Kiln < ApplicationRecord\nend\n",
}


def migration(*lines):
    return {
        "db/migrate/2_step.rb": f"class Step < ActiveRecord::Migration[7.1]\ndef change\n{';'.join(lines)}\nend\nend\n"
    }


def kiln(*lines):
    return {"app/models/kiln.rb": "\n".join(("class Kiln < ApplicationRecord", *lines, "end\n"))}


RENAME = migration("rename_column :kilns, :peak, :top")
READERS = {
    "app/models/kiln.rb": """
        class Kiln < ApplicationRecord
          include Fired
          belongs_to :owner, class_name: "Potter", foreign_key: "potter_id"
          validates :peak, presence: true # BREAKS
          validates :state, uniqueness: { scope: [:potter_id, :peak] } # BREAKS
          before_save :cool, if: :peak_changed? # BREAKS
          after_save -> { log(peak_before_last_save) } # BREAKS
          default_scope { order(:peak) } # BREAKS
          scope :hot, -> { where("peak > ?", 1) } # BREAKS
          scope :peak, -> { limit(1) }
          scope :cold, (lambda do |most|
            where(:kilns => { :peak => most }) # BREAKS
          end)
          def fresh = (peak = 1 unless peak)
          scope :of_best, -> { where("potter_id in (select id from potters where peak > 2)") }
          delegate :peak, to: :owner, prefix: true

          def cool(peak = 1)
            self.peak -= peak # BREAKS
            owner.peak + peak
          end

          def hot? = peak? && self[:state] # BREAKS
          def self.tops = pluck(:peak) # BREAKS
        end
    """,
    "app/models/concerns/fired.rb": """
        module Fired
          extend ActiveSupport::Concern
          included do
            validates_numericality_of :peak # BREAKS
          end
          def glow = peak * 2 # BREAKS
        end
    """,
    "app/models/raku_kiln.rb": "class RakuKiln < Kiln\n  def quick = peak / 2 # BREAKS\nend\n",
    "app/controllers/kilns_controller.rb": """
        class KilnsController < ApplicationController
          def show
            @oven = Kiln.find_by_peak!(params[:peak]) # BREAKS
            Kiln.peak.first
            Kiln.all.inject(0) { |sum, one| sum + one.peak } # BREAKS
            found = Rails.cache.fetch("a") { Potter.transaction { Kiln.last } }
            settings = found.peak # BREAKS
            settings["unit"]
            Potter.where(peak: 1).order(peak: :desc).map(&:peak)
            Potter.joins(:kilns).where(kilns: { peak: 1 }) # BREAKS
            Potter.first.kilns.hot.each { |one| one.peak } # BREAKS
            Kiln.where(Kiln.arel_table[:peak].gt(1)) # BREAKS
            Kiln.joins(:owner).where(<<~SQL)
              potters.peak > 1
              and kilns.peak > 1 -- BREAKS
            SQL
            Kiln.connection.select_all("select max(peak) from kilns") # BREAKS
            render json: @oven.as_json(only: %i[id peak]) # BREAKS
          end

          def create
            Kiln.create!(
              state: 1,
              peak: 2 # BREAKS
            )
            params.require(:kiln).permit(:state, :peak) # BREAKS
            params.expect(kiln: [:peak]) # BREAKS
            params.require(:potter).permit(:peak)
          end
        end
    """,
    "app/views/kilns/show.html.erb": """
        <%# @oven.peak %> The peak is
        <% if @oven.state # a note %>
          <%= @oven.try(:peak) %> BREAKS
        <% end %>
        <%= form_with model: @oven do |form| %>
          <%= form.number_field :peak %> BREAKS
        <% end %>
        <%= @oven.owner.peak %>
    """,
    "app/views/kilns/_row.html.haml": """
        - if kiln.state
          %td{ title: kiln.peak }= "BREAKS"
          %td= kiln.owner.peak
        - else
          %p The peak is #{kiln.peak}. BREAKS
    """,
    "app/views/kilns/index.html.slim": """
        - @kilns.each do |one|
          td.wide = one.peak || "BREAKS"
          p The peak is high
    """,
    "app/views/kilns/show.json.jbuilder": """
        json.extract! @oven, :id, :peak # BREAKS
        json.peak @oven.owner.peak
    """,
    "app/serializers/kiln_serializer.rb": """
        class KilnSerializer < ActiveModel::Serializer
          attributes :id, :peak # BREAKS
          def double = object.peak * 2 # BREAKS
        end
    """,
    "app/services/gauge.rb": """
        class Gauge
          attr_reader :peak
          def show(potter) = [peak, potter.peak, { peak: 1 }]
        end
    """,
    "spec/kiln_spec.rb": "Kiln.new(peak: 1)\n",
}


@pytest.mark.parametrize("saved", [str, as_on_windows])
def test_a_rename_blocks_each_reader_and_no_namesake(repo, saved):
    repo.commit({path: saved(text) for path, text in (BASE | READERS).items()})
    assert repo.scan()["blind_spots"] == []
    assert blocked(repo.write(RENAME)) == marked(READERS)


INDIRECT = {
    **kiln(
        "include Cooled",
        "def was = saved_changes[:peak] # BREAKS",
        "def next = peak_change_to_be_saved # BREAKS",
        "def self.own = where('exists (select 1 from shelves where shelves.id = peak)') # MAYBE",
    ),
    "lib/cooled.rb": """
        module Cooled
          def self.included(model)
            model.class_eval do
              validates :peak, presence: true # BREAKS
            end
            model.validates :peak, numericality: true # BREAKS
          end
        end
    """,
    "app/presenters/kiln_presenter.rb": """
        class KilnPresenter < SimpleDelegator
          def heat = peak + 1 # BREAKS
        end
    """,
    "app/graphql/kiln_type.rb": """
        class KilnType < BaseObject
          field :peak, Integer # BREAKS
        end
    """,
    "app/services/migration/change_heat.rb": """
        def a(scope) = scope.order("kilns.peak") # BREAKS
        def b = policy_scope(Kiln).first.peak # BREAKS
        def c(scope) = scope.select("max(peak)") # MAYBE
        def d(maker) = maker.call(peak: Potter.first.peak) # MAYBE
        def e = Rails.cache.read("a").peak # MAYBE
        def f = Potter.first.added_by_a_gem.peak # MAYBE
        def g(scope) = scope.order("potters.peak")
        def h = redirect_to(oven_path(peak: params[:peak]))
    """,
    "app/admin/kilns.rb": "ActiveAdmin.register(Kiln) { permit_params :peak } # MAYBE\n",
    "app/admin/potters.rb": "ActiveAdmin.register(Potter) { permit_params :peak }\n",
    "app/views/docs/show.html.haml": """
        %p{options}= @kiln.peak # BREAKS
        %p{peak: 1}
        = total + |
          @kiln.peak + "BREAKS" |
    """,
    "app/assets/templates/kiln.hbs": "{{kiln.peak}}\n",
}


def test_a_use_that_cannot_be_followed_is_listed_unless_it_is_seen_to_be_something_else(repo):
    repo.commit(BASE | INDIRECT).write(RENAME)
    assert (blocked(repo), listed(repo)) == (marked(INDIRECT), marked(INDIRECT, "MAYBE"))


def test_fix_moves_each_reader(repo):
    repo.commit(BASE | READERS).write(RENAME)
    assert repo.run("fix", "--write").code == 0
    assert blocked(repo) == set() and "if: :top_changed?" in (repo.root / "app/models/kiln.rb").read_text()


def test_an_alias_keeps_attributes_but_not_sql(repo):
    uses = {"app/jobs/fire.rb": 'Kiln.where(peak: 1).first.peak\nKiln.order("peak desc")\n'}
    repo.commit(BASE | uses).write(RENAME | kiln("alias_attribute :peak, :top"))
    assert blocked(repo) == {"app/jobs/fire.rb:2"}


def test_an_ignored_column_is_gone_from_the_model_and_may_then_be_dropped(repo):
    uses = {"app/jobs/fire.rb": "Kiln.first.peak\nPotter.first.peak\n"}
    repo.commit(BASE | uses).write(kiln("self.ignored_columns += [:peak]"))
    assert blocked(repo) == {"app/jobs/fire.rb:1"}
    repo.commit({"app/jobs/fire.rb": "Potter.first.peak\n"}).write(migration("remove_column :kilns, :peak, :integer"))
    assert repo.verdict() == []


def test_a_column_that_is_named_like_a_method_of_queries(repo):
    repo.commit(BASE | {"db/schema.rb": SCHEMA.replace("state", "order"), "a.rb": "Kiln.order(:id).order(:peak)\n"})
    assert repo.write(migration("remove_column :kilns, :order")).verdict() == []


def test_a_new_line_that_names_no_column(repo):
    repo.commit(BASE).write({"a.rb": "Kiln.where(paek: 1)\nKiln.first.from_a_gem\nKiln.where(tagged: tag)\n"})
    assert blocked(repo) == {"a.rb:1"}


def test_the_copies_of_a_model_in_migrations_do_not_hide_it(repo):
    step = "class Step{0} < ActiveRecord::Migration[7.1]\nclass Kiln < ApplicationRecord; end\nend\n"
    copies = {f"db/migrate/1{number}_step.rb": step.format(number) for number in range(30)}
    view = "app/views/kilns/show.json.jbuilder"
    repo.commit(BASE | copies | {view: "json.peak kiln.peak\n"}).write(RENAME)
    assert repo.run("fix", "--write").code == 0
    assert (repo.root / view).read_text() == "json.peak kiln.top\n"


def test_a_variable_with_the_last_word_of_the_model_that_its_file_is_named_for(repo):
    schema = {"db/schema.rb": SCHEMA.replace('"kilns"', '"gas_kilns"')}
    files = {"app/models/kiln.rb": "class GasKiln < ApplicationRecord\nend\n"}
    files |= dict.fromkeys(("app/views/gas_kilns/_kiln.erb", "app/views/shop/_kiln.erb"), "<%= kiln.peak %>")
    repo.commit(BASE | schema | files).write(migration("rename_column :gas_kilns, :peak, :top"))
    assert (blocked(repo), listed(repo)) == ({"app/views/gas_kilns/_kiln.erb:1"}, {"app/views/shop/_kiln.erb:1"})


def test_a_name_draws_no_edge_to_another_services_model(repo):
    other = {"other/Gemfile": "", "other/a.rb": "def a(kiln) = kiln.peak\n"}
    edges = repo.commit(BASE | other | {"b.rb": other["other/a.rb"]}).scan()["edges"]
    assert {one["at"]["path"] for one in edges if one["source"]["field"] == "peak"} == {"b.rb"}


def test_the_key_of_an_association(repo):
    repo.commit(BASE | kiln("belongs_to :potter")).write(migration("rename_column :kilns, :potter_id, :maker_id"))
    assert blocked(repo) == {"app/models/kiln.rb:2", "app/models/potter.rb:2"}


def test_a_model_that_goes_with_its_table(repo):
    repo.commit(BASE | {"a.rb": "Potter.count\nKiln.count\n"})
    assert "a.rb:2" in blocked(repo.write(migration("drop_table :kilns") | {"app/models/kiln.rb": None}))


def test_enum_labels_and_stored_values(repo):
    uses = {
        "a.rb": "Kiln.first.warm?\nKiln.where(state: :warm)\nKiln.first.state == 'warm'\nKiln.cold.warm\n"
        "Kiln.states[:warm]\nKiln.cold\n",
        "report.sql": "select id from kilns where state = 1;\n",
    }
    repo.commit(BASE | uses | kiln("enum :state, { cold: 0, warm: 1 }"))
    assert blocked(repo.write(kiln("enum :state, { cold: 0, hot: 1 }"))) == {f"a.rb:{line}" for line in range(1, 6)}
    assert blocked(repo.write(kiln("enum :state, { cold: 0, warm: 2 }"))) == {"report.sql:1"}
    assert blocked(repo.write(kiln("enum :state, %i[cold warm hot]"))) == set()


@pytest.mark.parametrize(
    ("table", "code"),
    [
        ("people", "class Person < ApplicationRecord; def x = peak; end"),
        ("old_ovens", "class Oven < ApplicationRecord; self.table_name = 'old_ovens'; def x = peak; end"),
        ("kiln_shelves", "class Kiln::Shelf < ApplicationRecord; def x = peak; end"),
        (
            "a_pots",
            "module A; def self.table_name_prefix = 'a_'; class Pot < ApplicationRecord; def x = peak; end; end",
        ),
        ("github_logs", "class GitHubLog < ApplicationRecord; def x = peak; end"),
        ("cacti", "class Cactus < ApplicationRecord; def x = peak; end"),
    ],
)
def test_table_names(repo, table, code):
    inflections = (
        "ActiveSupport::Inflector.inflections(:en) { |i| i.irregular 'cactus', 'cacti'; i.acronym 'GitHub' }\n"
    )
    files = {"app/models/own.rb": code, "config/initializers/inflections.rb": inflections}
    repo.commit(BASE | files | migration(f"create_table(:{table}) {{ |t| t.integer :peak }}"))
    assert f"{table}.peak" in {edge.partition(" > ")[0] for edge in repo.edges("indirect")}


def test_a_dump_in_sql_stands_for_the_migrations_that_were_deleted(repo):
    dump = "CREATE TABLE public.kilns (id bigint NOT NULL, peak integer, state integer);\n"
    repo.write(BASE).commit({"db/schema.rb": None, "db/structure.sql": dump, "a.rb": "Kiln.first.peak\n"})
    repo.write(RENAME).edit("db/structure.sql", "peak", "top")
    assert set(repo.fields()["public.kilns"]) == {"id", "top", "state"}
    assert blocked(repo) == {"a.rb:1"}


def test_a_key_stays_when_the_migration_that_made_it_is_deleted(repo):
    schema = SCHEMA.replace('t.bigint "potter_id"', 't.index ["peak"], name: "by_peak", unique: true')
    first = migration("create_table(:kilns) { |t| t.integer :peak, :state }")["db/migrate/2_step.rb"]
    files = {
        "db/schema.rb": schema,
        "db/migrate/1_first.rb": first,
        "a.rb": "Kiln.upsert_all(rows, unique_by: [:peak])",
    }
    repo.commit(BASE | files | migration("add_index :kilns, :peak, name: 'by_peak', unique: true"))
    assert repo.write({"db/migrate/2_step.rb": None}).verdict() == []
    assert blocked(repo.write(migration("remove_index :kilns, name: 'by_peak'"))) == {"a.rb:1"}


def test_a_migration_may_use_a_models_connection(repo):
    repo.commit(BASE | {"a.rb": "Kiln.first.peak\n"})
    for owner in ("ActiveRecord::Base", "Kiln"):
        assert blocked(repo.write(migration(f"{owner}.connection.remove_column(:kilns, :peak)"))) == {"a.rb:1"}


def test_old_views_and_migrations_of_data_are_no_readers(repo):
    step = "class Fill < ActiveRecord::Migration[7.1]\n  def up = Kiln.update_all(peak: 1)\nend\n"
    repo.commit(BASE | {"db/views/hot_v01.sql": "select peak from kilns", "db/data/1_fill.rb": step})
    assert blocked(repo.write(RENAME)) == {"db/views/hot_v01.sql:1"}
    assert blocked(repo.write({"db/views/hot_v02.sql": "select top from kilns"})) == set()


def test_what_cannot_be_followed_names_its_table(repo):
    steps = migration("reshape :kilns, :peak", "Kiln.find_each(&:save!)", "add_column :potters, ENV['NAME'], :text")
    repo.commit(BASE | steps | kiln('def at(side) = send("#{side}_peak")'))
    assert [spot["reason"] for spot in repo.scan()["blind_spots"]] == [
        "the name `{}_peak` is made at run time, and may be a column of `kilns`",
        "what `column` does to `potters` in this migration is not known",
        "what `reshape` does to `kilns` in this migration is not known",
    ]


def test_a_model_that_we_take_for_another_tables_is_a_blind_spot_and_is_searched(repo):
    files = {"db/schema.rb": SCHEMA.replace("kilns", "kilnen").replace("state", "door_state")}
    repo.commit(BASE | files | kiln("def a = door_state"))
    assert [spot["at"]["path"] for spot in repo.scan()["blind_spots"]] == ["app/models/kiln.rb"]
    findings = repo.write(migration("remove_column :kilnen, :door_state")).check()["findings"]
    assert [place(line["at"]) for one in findings for line in one["readers"]] == ["app/models/kiln.rb:2"]


def test_a_syntax_error_loses_only_its_statement(repo):
    repo.commit(BASE | kiln("def a", "  state = = 1", "  peak", "end", "def b = peak"))
    assert [spot["at"]["line"] for spot in repo.scan()["blind_spots"]] == [3]
    assert blocked(repo.write(RENAME)) == {"app/models/kiln.rb:4", "app/models/kiln.rb:6"}
