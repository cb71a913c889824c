PYTHON ?= python3
BIN := .venv/bin
# tests/plugins/pace.py makes the groups, and puts the slowest first.
PYTEST := $(BIN)/pytest -n auto --dist loadgroup --no-loadscope-reorder
PEERS := $(or $(DOWNWIND_PEERS),$(HOME)/.cache/downwind-peers)
# uv installs these several times as fast, and pip is there for a mirror that only pip knows of.
EVERYTHING := --quiet --constraint constraints.txt --editable '.[all,dev]'

# Python's images set this, and then each of the processes that the tests start compiles all that it imports.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: install demo test test-quick test-trino test-mysql test-frameworks test-renames lint docs bench constraints

install: .venv/.all

demo: .venv/.base
	@$(BIN)/downwind demo

test: .venv/.all
	$(PYTEST) --durations 15 $(ARGS)

# A few tests of each file. It needs no database, browser, Java or Node.
test-quick: .venv/.all
	$(PYTEST) --quick $(ARGS)

# CI has MariaDB. These run the same cases on a real Trino and a real MySQL, from conda-forge.
test-trino: .venv/.all $(PEERS)/trino/bin/trino-server
	DOWNWIND_TRINO=$(PEERS)/trino $(BIN)/pytest tests/engines tests/quality -k trino $(ARGS)

test-mysql: .venv/.all $(PEERS)/mysql/bin/mysqld
	DOWNWIND_MYSQLD=$(PEERS)/mysql/bin/mysqld $(BIN)/pytest tests/engines tests/quality -k mysql $(ARGS)

# Needs PostgreSQL.
test-renames: .venv/.all $(PEERS)/dbt-postgres/bin/dbt
	DOWNWIND_DBT=$(PEERS)/dbt-postgres/bin/dbt $(BIN)/pytest tests/fix/judged_by_dbt.py $(ARGS)

$(PEERS)/dbt-postgres/bin/dbt:
	$(PYTHON) -m venv $(PEERS)/dbt-postgres
	$(PEERS)/dbt-postgres/bin/pip install --quiet dbt-core==1.11.16 dbt-postgres==1.11.0

# Needs Debian's ruby-activerecord, ruby-sqlite3, php-cli, php-sqlite3, php-illuminate-database and php-doctrine-dbal.
test-frameworks: .venv/.all
	$(BIN)/pytest tests/sources/code/dynamic/judged.py $(ARGS)

$(PEERS)/trino/bin/trino-server:
	micromamba create --quiet --yes --prefix $(PEERS)/trino --channel conda-forge trino-server

$(PEERS)/mysql/bin/mysqld:
	micromamba create --quiet --yes --prefix $(PEERS)/mysql --channel conda-forge mysql-server

lint: .venv/.all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Rewrites the rule pages and the expected files of the case folders.
docs: .venv/.all
	$(BIN)/pytest --update tests/test_docs.py tests/test_cases.py

# ARGS="estate_speed --checkouts FOLDER" picks benchmarks, and says where public repositories are.
bench: .venv/.all .venv/peer/bin/datacontract
	$(BIN)/python benchmarks/every.py --datacontract .venv/peer/bin/datacontract $(ARGS)

# Apart, because its dependencies are not ours.
.venv/peer/bin/datacontract: | .venv/.all
	$(PYTHON) -m venv .venv/peer
	.venv/peer/bin/pip install --quiet datacontract-cli==1.2.8

constraints:
	uv pip compile --universal --all-extras --no-header --no-annotate --python-version 3.11 pyproject.toml -o constraints.txt

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/.all: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet uv
	$(BIN)/uv pip install --python $(BIN)/python $(EVERYTHING) || $(BIN)/pip install $(EVERYTHING)
	@touch $@ .venv/.base
