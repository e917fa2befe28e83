PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALL := $(BIN)/uv pip install --python $(BIN)/python --compile-bytecode --constraint constraints.txt

.PHONY: demo test test-weights lint

demo: .venv/.ocr
	$(BIN)/laser-hf demo

test: .venv/.dev
	command -v chromium || command -v chromium-browser || $(BIN)/playwright install --with-deps chromium
	$(BIN)/pytest

test-weights: .venv/.dev
	$(BIN)/pytest -m weights

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet uv

.venv/.ocr: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable '.[ocr]'
	touch $@

.venv/.dev: pyproject.toml constraints.txt | $(BIN)/uv
	$(INSTALL) --editable '.[ocr,ray]' --group dev
	touch $@
