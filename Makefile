# Needs only Python and make. uv is installed into .tools unless UV names one.
PYTHON ?= python3
UV_VERSION := 0.13.15
UV ?= $(CURDIR)/.tools/bin/uv
export UV
RUN := $(UV) run --no-sync

.PHONY: demo test quick lint install

demo: install
	$(RUN) duet run

test: install
	$(RUN) pytest -n auto $(ARGS)

quick: install
	$(RUN) pytest -n auto -m "not slow and not beside_tau2" $(ARGS)

lint: install
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

install: $(filter $(CURDIR)/.tools/%,$(UV))
	$(UV) sync --locked --quiet

$(CURDIR)/.tools/bin/uv:
	$(PYTHON) -m pip install --quiet --target .tools uv==$(UV_VERSION) || \
		{ $(PYTHON) -m venv .tools && .tools/bin/python -m pip install --quiet uv==$(UV_VERSION); }
