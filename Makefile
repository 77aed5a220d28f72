# Each target sets up what it needs in $(VENV). Only Python 3.11+ and Rust must be installed.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
INSTALL ?= $(BIN)/pip install -q
export PYO3_PYTHON := $(abspath $(BIN)/python)

CORE := Cargo.toml Cargo.lock pyproject.toml $(shell find rust -name '*.rs')

.PHONY: demo test lint lint-rust docs bench scale accuracy wheel installs

demo: $(VENV)/.built
	$(BIN)/creditrs demo --out out

test: $(VENV)/.built $(VENV)/.test
	cargo test --locked --lib
	$(BIN)/pytest -q -n auto

lint: $(VENV)/.built $(VENV)/.lint $(VENV)/typing lint-rust
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	PYTHONPATH=$(VENV)/typing $(BIN)/mypy
	PYTHONPATH=$(VENV)/typing $(BIN)/python -m mypy.stubtest creditrs._core --allowlist .ci/stubtest-allowlist

lint-rust: | $(BIN)/python
	cargo fmt --check
	cargo clippy --locked --all-targets --features python -- -D warnings

docs: $(VENV)/.built $(VENV)/.docs
	$(BIN)/sphinx-build --quiet --fail-on-warning --fresh-env docs site

# One peer at a time, so that one which cannot be installed is only shown as missing.
PEERS := catboost fastrvm lightgbm optbinning pyfru scikit-learn-intelex shap sklearn-genetic-opt xgboost-cpu

# The commit of 0.2.0, which some rows are timed against.
RELEASED := e128f22

# pyfru needs Python 3.12 or later: make bench PYTHON=python3.12 VENV=.venv312
# Rows on public files need CREDITRS_DATA. SUITES="forest rvm" runs some, and SUITES=all adds
# those without a target. pip has compiled the other packages to bytecode, so ours is compiled too.
bench: $(VENV)/.built $(VENV)/.peers $(VENV)/released-$(RELEASED)
	$(BIN)/python -m compileall -q python
	CREDITRS_RELEASED=$(abspath $(VENV)/released-$(RELEASED)) $(BIN)/python benches/run.py $(SUITES)

scale: $(VENV)/.built
	for script in benches/scale_*.py; do $(BIN)/python $$script || exit; done

accuracy: $(VENV)/.built $(VENV)/.peers
	for script in benches/accuracy*.py; do $(BIN)/python $$script || exit; done

# On Linux, Zig links against glibc 2.28, whatever this machine has.
WHEEL_FLAGS ?= $(if $(filter Linux,$(shell uname)),--zig --compatibility manylinux_2_28)

wheel: $(VENV)/.build
	rm -rf dist
	PATH="$(abspath $(BIN)):$$PATH" maturin build --locked --release --out dist $(WHEEL_FLAGS)

INSTALLS ?= wheel sdist git oldest

installs: wheel
	PATH="$(abspath $(BIN)):$$PATH" .ci/installs $(INSTALLS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install -q "pip>=25.1"

$(VENV)/.built: $(CORE) | $(BIN)/python
	$(INSTALL) --editable .
	touch $@

$(VENV)/.peers: Makefile | $(BIN)/python
	for peer in $(PEERS); do $(BIN)/pip install -q $$peer || true; done
	touch $@

$(VENV)/released-$(RELEASED): | $(BIN)/python
	$(BIN)/pip install -q --no-deps --target $@ git+file://$(CURDIR)@$(RELEASED)

# mypy takes many minutes over the annotations of NumPy 2.6, so it reads those of an earlier one.
$(VENV)/typing: | $(BIN)/python
	$(INSTALL) --target $@ "numpy<2.5"

$(VENV)/.%: pyproject.toml | $(BIN)/python
	$(INSTALL) --group $*
	touch $@
