PYTHON ?= python3
BIN := .venv/bin
WORKERS ?= auto

.PHONY: demo test quick lint setup

demo: .venv/installed-tensorflow
	$(BIN)/hasy-lake demo

test: setup
	$(BIN)/pytest --numprocesses $(WORKERS) --maxprocesses 4

# The tests of training are not even collected, because that would import TensorFlow.
quick: setup
	$(BIN)/pytest --numprocesses $(WORKERS) --maxprocesses 4 -m 'not slow' --ignore tests/training --ignore tests/models

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/installed-dev

# The name ends in the extra to install. `datasets` is for reading the results, as the README does.
.venv/installed-%: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(not (3, 11) <= sys.version_info < (3, 14))' \
		|| { echo "The pinned packages need Python 3.11 to 3.13. Name one: make $(MAKECMDGOALS) PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv
	@echo "Installing the pinned packages, about 1.5 GB. This takes a few minutes."
	@$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[$*]' datasets \
		|| { echo "pip failed, and says why above. It needs the network once, and wheels for this system: see the README."; exit 1; }
	@touch $@
