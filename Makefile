# Each target sets up .venv first, with the versions in the lock file.
PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint envs/requirements.lock
RECIPE := pyproject.toml setup.py envs/requirements.lock $(wildcard simulator/roadtest/kernels/c/*.[ch])

export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo install test pytest lint bench

demo: install
	$(BIN)/roadtest run --configfile config/config.yaml --cores $(CORES)

install: .venv/.installed

test: lint pytest

# One worker more than cores, since the SLURM test mostly waits.
pytest: .venv/.installed-dev
	$(BIN)/pytest --numprocesses $$(($(CORES) + 1)) --dist worksteal

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo
	$(BIN)/snakefmt --check Snakefile workflow
	$(BIN)/snakemake --lint --directory build/lint

bench: install
	$(BIN)/python -m benchmarks $(ROWS)

$(BIN)/pip:
	$(PYTHON) -m venv .venv
	$(INSTALL) pip

.venv/.installed: $(RECIPE) | $(BIN)/pip
	$(INSTALL) --editable .
	$(BIN)/python -m roadtest.kernels
	touch $@

.venv/.installed-dev: $(RECIPE) | $(BIN)/pip
	$(INSTALL) --editable '.[dev,gym,slurm,tensorboard,wandb]'
	touch $@ .venv/.installed
