# Each target sets up .venv first, with the versions in the lock file.
PYTHON ?= python3
CORES ?= 2
BIN := .venv/bin
INSTALL := $(BIN)/pip install --quiet --constraint envs/requirements.lock
LOWEST := $(CURDIR)/build/lowest
SITE := import sysconfig; folder = sysconfig.get_path('purelib')
RECIPE := pyproject.toml setup.py envs/requirements.lock $(wildcard simulator/roadtest/kernels/c/*.[ch])

export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo install test pytest lint lowest bench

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

# The lowest version of each library that pyproject.toml allows, laid over .venv, which lends torch and the tools.
lowest: .venv/.installed-dev
	$(BIN)/python -m venv --clear --without-pip $(LOWEST)
	$(BIN)/python -c "$(SITE); print(f'import site; site.addsitedir({folder!r})')" \
	    > "$$($(LOWEST)/bin/python -c "$(SITE); print(folder)")/lent.pth"
	$(LOWEST)/bin/python -m pip install --quiet --no-compile --only-binary :all: --no-warn-conflicts \
	    $$(grep -oE '[a-z0-9-]+>=[0-9.]+' pyproject.toml | grep -vE '^(torch|setuptools)' | sed 's/>=/==/')
	cp $(BIN)/roadtest $(LOWEST)/bin
	NUMBA_CACHE_DIR=$(LOWEST)/numba $(LOWEST)/bin/python -m pytest -q -p no:cacheprovider \
	    tests/lowest.py tests/engine/test_adapters.py tests/scenes/test_json_scenes.py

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
