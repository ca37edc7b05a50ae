PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# Wheels only, so that a library without a build fails in seconds, by its name.
PIP_INSTALL := pip install --quiet --only-binary :all:
NUTPIE := benchmarks/nutpie

.PHONY: demo test pytest stress lint openapi constraints benchmark

# Status 1 is a verdict, and no error of the demo. Ranks can differ between processors.
demo: $(INSTALLED)
	$(BIN)/qoicheck run examples/marginal-mean.yaml --out demo || test $$? = 1

# The tests install and start PostgreSQL, Redis and CmdStan themselves.
test: $(INSTALLED)
	$(MAKE) --jobs 2 lint pytest

pytest: $(INSTALLED)
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# 50 faults in a random order, the slowest tests, the R examples, and 50 clients at once.
stress: $(INSTALLED)
	$(BIN)/pytest -m long
	PYTHONPATH=tests $(BIN)/python -m benchmarks.load

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(INSTALLED) $(NUTPIE)/$(INSTALLED)
	$(BIN)/python -m benchmarks.speed
	PYTHONPATH=tests $(BIN)/python -m benchmarks.service
	PYTHONPATH=tests $(BIN)/python -m benchmarks.quality
	PYTHONPATH=tests $(BIN)/python -m benchmarks.verdicts

openapi: $(INSTALLED)
	$(BIN)/python -c "from qoicheck_api.app import openapi_yaml; print(openapi_yaml(), end='')" > openapi.yaml

# Pins the newest versions that pyproject.toml allows.
constraints:
	$(new_environment)
	$(BIN)/$(PIP_INSTALL) --editable '.[dev]'
	$(BIN)/pip freeze --exclude-editable > constraints.txt

$(INSTALLED): pyproject.toml constraints.txt .python-version
	$(new_environment)
	$(BIN)/$(PIP_INSTALL) --constraint constraints.txt --editable '.[dev]'
	touch $@

# nutpie has no build for the product's Python, so it has an environment of its own.
$(NUTPIE)/$(INSTALLED): $(NUTPIE)/requirements.txt $(NUTPIE)/.python-version
	cd $(NUTPIE) && python$$(cat .python-version) -m venv --clear .venv
	$(NUTPIE)/$(BIN)/$(PIP_INSTALL) --requirement $<
	touch $@

NEEDED := $(shell cat .python-version)
define new_environment
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < tuple(map(int, "$(NEEDED)".split("."))))' || \
	  { echo "qoicheck needs Python $(NEEDED) or later, but $(PYTHON) is $$($(PYTHON) --version 2>&1)." \
	    "Name a newer one, as in: make PYTHON=python$(NEEDED)" >&2; exit 1; }
	$(PYTHON) -m venv --clear .venv
endef
