PYTHON ?= python3
BIN := .venv/bin
INSTALL = $(BIN)/python -m pip install --quiet --disable-pip-version-check
# The tests start hundreds of processes, which would each compile the code again if bytecode were not written.
PYTEST = env -u PYTHONDONTWRITEBYTECODE $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal

.PHONY: demo test test-all test-lowest lint pins

demo: .venv/installed
	$(BIN)/paribus demo $(ARGS)

test: .venv/installed-dev
	$(PYTEST) -m "not extended and not thorough and not slow" $(ARGS)

test-all: test
	$(PYTEST) -m "(extended or thorough) and not slow" $(ARGS)
	$(PYTEST) -m "not extended and not slow" tests/site --postgresql $(ARGS)

# The quick and the thorough tests again, on the lowest version of each dependency that pyproject.toml allows. Needs Python 3.11.
test-lowest: BIN := .venv/lowest/bin
test-lowest: .venv/lowest/installed
	$(PYTEST) -m "not extended and not slow" $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	PARIBUS_HOME=.mypy_cache/home $(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# Needs uv.
pins:
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml -o requirements.txt
	uv pip compile --quiet --universal --python-version 3.11 --no-header --no-annotate \
		pyproject.toml --all-extras --group dev -c requirements.txt -o requirements-dev.txt
	uv pip compile --quiet --python-version 3.11 --no-header --no-annotate --only-binary :all: \
		--resolution lowest-direct pyproject.toml --all-extras \
	| uv pip compile --quiet --python-version 3.11 --no-header --no-annotate \
		- --group dev -o requirements-lowest.txt

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Paribus needs Python 3.11 or later: run make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	@echo "Installing the pinned packages into .venv"
	$(INSTALL) -r requirements.txt
	PIP_CONSTRAINT=requirements-dev.txt $(INSTALL) --no-deps --editable .
	$(BIN)/python -m compileall -q paribus apps worker
	@touch $@

.venv/lowest/installed: BIN := .venv/lowest/bin
.venv/lowest/installed: requirements-lowest.txt pyproject.toml
	$(PYTHON) -m venv .venv/lowest
	$(INSTALL) -r requirements-lowest.txt
	$(INSTALL) --no-deps --no-build-isolation --editable .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(INSTALL) -r requirements-dev.txt
	@touch $@
