PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin

.PHONY: setup browser demo test test-firefox test-pyannote test-llama lint weights detector

setup: $(VENV)/.linked

$(VENV)/.ready: pyproject.toml constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --constraint constraints.txt --editable ".[dev]"
	touch $@

# A strict editable install is a tree of links laid out as the one package, which editors and linters can follow.
# It is made again when a source folder gains or loses a file.
$(VENV)/.linked: $(VENV)/.ready $(shell find pipeline stages models -type d -not -name __pycache__)
	$(BIN)/pip install --quiet --no-deps --editable . --config-settings editable_mode=strict
	touch $@

demo: setup
	$(BIN)/hamd run sample_audio -o out/demo

# The pages are tested in Chromium. Without it those tests are skipped, and pytest says so.
browser:
	@if ! command -v chromium >/dev/null && [ "$$(id -u)" = 0 ] && command -v apt-get >/dev/null; then \
	apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends chromium; fi

test: setup browser
	OMP_NUM_THREADS=1 $(BIN)/pytest -q -n 2 --dist loadfile

# The same pages in the Firefox on PATH.
test-firefox: setup
	HAMD_TEST_BROWSER=firefox $(BIN)/pytest -q tests/test_*_in_browser.py

# pyannote.audio needs a torchaudio that matches torch, so it has an environment of its own (8 GB on x86-64).
test-pyannote: .venv-pyannote/.ready
	.venv-pyannote/bin/pytest -q tests/test_pyannote.py

.venv-pyannote/.ready: pyproject.toml
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile torch==2.9.1 'torchaudio==2.9.*' 'torchcodec==0.8.*' \
	hypothesis pytest soundfile --editable ".[pyannote]"
	touch $@

# The language-model rater against a real llama.cpp server: the one on PATH, else conda-forge's, through micromamba.
LLAMA_SERVER ?= $(or $(shell command -v llama-server),$(VENV)/llama/bin/llama-server)

test-llama: setup $(LLAMA_SERVER)
	$(BIN)/pip install --quiet --constraint constraints.txt gguf
	$(BIN)/python benchmarks/llama_server.py $(LLAMA_SERVER) $(VENV)

$(VENV)/llama/bin/llama-server: | $(VENV)/.ready
	micromamba create --yes --quiet --prefix $(abspath $(VENV))/llama --channel conda-forge 'llama.cpp=9222=cpu*'

# PEOPLE is the folder of public text that corpus/README.md lists. About ten minutes on a GPU.
detector: setup
	$(BIN)/python -m hamd.training.suicide.train corpus $(PEOPLE) models/data/suicide

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy -p hamd
	$(BIN)/lint-imports --no-cache

# It starts from the weights of version 0.2, which are in this repository's history.
weights: setup
	mkdir -p build/start
	git archive a07d39b:models/data/shipped | tar -x -C build/start
	$(BIN)/python -m hamd.training.shipped corpus $(PEOPLE) build/start models/data/shipped
