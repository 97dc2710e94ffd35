VENV ?= .venv
BIN := $(VENV)/bin
CONSTRAINTS ?= constraints.txt
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint $(CONSTRAINTS) --editable
TESTED := dev,anthropic,gemini,ollama,browser,python,mcp,community,studio

# The first Python that is new enough. Choose another with `make PYTHON=...`.
IS_NEW_ENOUGH := -c 'import sys; sys.exit(sys.version_info < (3, 11))' >/dev/null 2>&1
PYTHON ?= $(shell for name in python3 python3.14 python3.13 python3.12 python3.11 python; do \
	$$name $(IS_NEW_ENOUGH) && echo $$name && break; done)
# The environment is made again if it is missing, was left half made, or has a Python that is too old or gone.
VENV_IF_BROKEN := $(shell $(BIN)/python $(IS_NEW_ENOUGH) && test -x $(BIN)/pip || echo new-venv)

.PHONY: demo install test test-skipped lint test-model test-live test-server test-storage bench docs new-venv

demo: $(VENV)/.installed
	$(BIN)/headway run "Who won the 2010 World Cup final?" --docs examples/library --model none

install: $(VENV)/.installed

test: $(VENV)/.installed-dev
	$(BIN)/pytest -q -rs -n auto --dist worksteal

# Reruns what `make test` skipped for want of an extra, Chromium or a CJK font. Here a skip is a failure.
test-skipped: $(VENV)/.installed-dev $(VENV)/.installed-models
	$(BIN)/pytest -q --last-skipped

lint: $(VENV)/.installed-dev $(VENV)/.installed-models
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Downloads a small real model and runs it on the CPU.
test-model: $(VENV)/.installed-dev $(VENV)/.installed-models
	$(BIN)/pytest -q -rP -m real_model

# Calls the real services, with the keys in your environment.
test-live: $(VENV)/.installed-dev
	$(BIN)/pytest -v -rs -m live

# Headway beside its peers, which are installed in .venv-bench the first time.
bench: $(VENV)/.installed
	@$(BIN)/python -m benchmarks.peers

# The reference, the pictures and the notebooks' outputs.
docs: $(VENV)/.installed-dev
	$(BIN)/python -m tests.docs.refresh
	$(BIN)/python -m notebooks.refresh

# Needs Python 3.12 and the programs of Postgres and Redis. .ci/server installs them.
SERVER_PYTHON ?= python3.12
SERVER_VENV ?= .venv-server
test-server: $(SERVER_VENV)/.installed-server
	$(SERVER_VENV)/bin/pytest -q -m server tests/server

$(SERVER_VENV)/.installed-server: pyproject.toml constraints.txt
	$(SERVER_PYTHON) -m venv $(SERVER_VENV)
	$(SERVER_VENV)/bin/pip install --quiet --disable-pip-version-check \
		--constraint constraints.txt --editable ".[server]" hypothesis openpyxl pytest pytest-timeout
	@touch $@

# The tests of what is stored and erased, with no extras. .ci/storage runs them on another build of SQLite.
test-storage: $(VENV_IF_BROKEN)
	$(INSTALL) . hypothesis pytest pytest-timeout
	$(BIN)/pytest -q -rs tests/e2e/test_storage.py tests/e2e/test_deleting.py tests/e2e/test_private_files.py

new-venv:
	@$(or $(PYTHON),false) $(IS_NEW_ENOUGH) || { \
		echo "Headway needs Python 3.11 or later. Install one, or name it: make PYTHON=/path/to/python" >&2; \
		exit 1; }
	$(PYTHON) -m venv $(if $(wildcard $(VENV)/pyvenv.cfg),--clear) $(VENV)

$(VENV)/.installed: pyproject.toml constraints.txt $(VENV_IF_BROKEN)
	$(INSTALL) .
	@touch $@

$(VENV)/.installed-dev: pyproject.toml constraints.txt $(VENV_IF_BROKEN)
	$(INSTALL) ".[$(TESTED)]"
	@$(BIN)/python -m compileall -q headway # Pip does not compile a checkout, and many tests start it anew.
	@touch $@ $(VENV)/.installed

$(VENV)/.installed-models: pyproject.toml constraints.txt $(VENV_IF_BROKEN)
	$(INSTALL) ".[local,ocr,semantic,test-model]"
	@touch $@
