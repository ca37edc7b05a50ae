PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed

.PHONY: demo test stress lint openapi constraints benchmark

# Status 1 is a verdict, and no error of the demo. Ranks can differ between processors.
demo: $(INSTALLED)
	$(BIN)/qoicheck run examples/marginal-mean.yaml --out demo || test $$? = 1

# The tests install and start PostgreSQL, Redis and CmdStan themselves.
test: lint
	$(BIN)/pytest --numprocesses 2 --dist loadfile

# 50 faults in a random order, a long Schemathesis run, the R examples, and 50 clients at once.
stress: $(INSTALLED)
	$(BIN)/pytest -m long
	PYTHONPATH=tests $(BIN)/python -m benchmarks.load

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(INSTALLED)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[benchmark]'
	$(BIN)/python -m benchmarks.speed
	PYTHONPATH=tests $(BIN)/python -m benchmarks.service
	PYTHONPATH=tests $(BIN)/python -m benchmarks.quality

openapi: $(INSTALLED)
	$(BIN)/python -c "from qoicheck_api.app import openapi_yaml; print(openapi_yaml(), end='')" > openapi.yaml

# Pins the newest versions that pyproject.toml allows.
constraints:
	rm -rf .venv
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/pip freeze --exclude-editable > constraints.txt

$(INSTALLED): pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@
