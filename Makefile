PYTHON ?= python3
VENV := .venv
RUN := $(VENV)/bin/python
# A worker to a core, so the libraries inside keep to one thread each.
WORKERS := -n auto --maxprocesses 8 --dist worksteal
PYTEST := OMP_NUM_THREADS=1 $(RUN) -m pytest $(WORKERS)
SANITIZED := OMP_NUM_THREADS=1 $(RUN) -m scripts.run_sanitized $(WORKERS)

.PHONY: repl test test-quick test-full test-sanitized checks native lint stubs names gpu-tools

repl: native $(VENV)/.gpu
	@$(RUN) -m trepl

test: checks
	$(PYTEST) -m "not exhaustive"
	$(SANITIZED)

test-quick: $(VENV)/.develop native
	$(PYTEST) -m "not slow and not exhaustive" tests/core tests/cpu tests/engine tests/torch/autograd \
		tests/torch/nn tests/display tests/session

test-full: checks
	$(PYTEST) --every-sample --junitxml build/full.xml -o junit_family=legacy
	$(RUN) -m scripts.write_coverage build/full.xml
	TREPL_NATIVE=0 $(PYTEST) tests/opdb/test_opdb.py -k test_cpu
	$(SANITIZED)

test-sanitized: $(VENV)/.develop
	$(SANITIZED)

# PyCUDA's build keeps one core busy, so the linters run beside it.
checks: $(VENV)/.develop native
	$(MAKE) -j2 gpu-tools lint

# It compiles only what has changed.
native: $(VENV)/.run
	@$(RUN) scripts/build_native.py

lint: $(VENV)/.develop
	$(RUN) -m ruff check
	$(RUN) -m ruff format --check
	$(RUN) -m mypy
	$(VENV)/bin/lint-imports

stubs: $(VENV)/.develop native
	$(RUN) -m scripts.write_stubs

names: $(VENV)/.develop native
	$(RUN) -m scripts.write_public_names

# Where they cannot be installed, it says why, and their tests skip.
gpu-tools: $(VENV)/.run
	-$(RUN) -m trepl install-gpu pycuda nvcc

$(RUN):
	$(PYTHON) -m venv $(VENV)

$(VENV)/.run: pyproject.toml | $(RUN)
	$(RUN) -m pip install --quiet --editable .
	$(RUN) -m compileall -q trepl
	touch $@

# Only where there is a driver. If it fails, the REPL still opens, on the emulator.
$(VENV)/.gpu: $(VENV)/.run | native
	@if $(RUN) -c 'import ctypes; ctypes.CDLL("libcuda.so.1")' 2>/dev/null; then \
		$(RUN) -m trepl install-gpu && touch $@ || true; fi

$(VENV)/.develop: $(VENV)/.run
	$(RUN) -m pip install --quiet --editable '.[test,lint]'
	touch $@
