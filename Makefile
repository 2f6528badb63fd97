PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint setup

demo: setup
	$(BIN)/hasy-lake demo

test: setup
	$(BIN)/pytest

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' \
		|| { echo "hasy-lake needs Python 3.11 or later. Name one: make $(MAKECMDGOALS) PYTHON=python3.12"; exit 1; }
	@"$${JAVA_HOME:+$$JAVA_HOME/bin/}java" -version 2>/dev/null \
		|| { echo "Spark needs Java 17 or later: 'apt install default-jre-headless', 'brew install openjdk@17', or set JAVA_HOME."; exit 1; }
	$(PYTHON) -m venv .venv
	@echo "Installing the pinned packages, about 1.5 GB. This takes a few minutes."
	@$(BIN)/pip install --quiet --requirement requirements.txt && $(BIN)/pip install --quiet --no-deps --editable . \
		|| { echo "The installation failed. It needs the network once: check it, or pip's proxy settings, and run make again."; exit 1; }
	@touch $@
