PYTHON ?= python3
GAME ?= montezuma_revenge
FRAMES ?= 3M

export PATH := $(CURDIR)/.venv/bin:$(PATH)
INSTALL := .venv/bin/python -m pip install --quiet --constraint requirements.txt --editable
# Installing also builds the UI.
SOURCES := pyproject.toml requirements.txt $(shell find web -name node_modules -prune -o -name dist -prune -o -type f ! -name schema.d.ts -print)

.PHONY: run test check format lock

run: .venv/installed
	.venv/bin/goexplore run $(GAME) --frames $(FRAMES)
	@echo "To use these commands, first run: . .venv/bin/activate"

test: .venv/installed-dev
	.venv/bin/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

check: .venv/installed-dev
	.venv/bin/ruff check
	.venv/bin/ruff format --check
	.venv/bin/mypy
	.venv/bin/lint-imports
	cd web && ../.venv/bin/npm run check

format: .venv/installed-dev
	.venv/bin/ruff check --fix-only
	.venv/bin/ruff format

# Needs uv.
lock:
	echo "torch==2.13.0" | uv pip compile pyproject.toml --constraint - --all-extras --universal \
		--python-version 3.11 --no-header --no-annotate --quiet --output-file requirements.txt

.venv/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else "goexplore needs Python 3.11 or later; name one with make PYTHON=...")'
	$(PYTHON) -m venv .venv

.venv/installed: .venv/pyvenv.cfg $(SOURCES)
	@echo "Installing goexplore into .venv; the first time takes a few minutes."
	$(INSTALL) .
	@touch $@

.venv/installed-dev: .venv/pyvenv.cfg $(SOURCES)
	@echo "Installing goexplore and its development tools into .venv."
	$(INSTALL) '.[dev,minari,minigrid,mujoco,postgres,ray]'
	@touch $@ .venv/installed
