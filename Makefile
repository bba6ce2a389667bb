PYTHON ?= python3
BIN := .venv/bin
READY := .venv/installed
SITE := src/tickwork/web/static/index.html
SITE_SOURCES := $(wildcard web/package*.json) $(shell find src/tickwork examples exercise web/src web/tools web/licences \
	editors -type f -not -path '*/node_modules/*' -not -path '*/static/*' -not -name '*.pyc')
PEER_PACKAGES := qemu-user gcc-mipsel-linux-gnu gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf
APT_INSTALL = sudo=$$([ "$$(id -u)" = 0 ] || echo sudo); $$sudo apt-get update -qq && $$sudo apt-get install -y -qq

.PHONY: run serve site test test-python test-pyodide test-web test-firefox chromium firefox webkit peers lint fuzz soak bench docs

run: $(READY)
	echo 50 | $(BIN)/tickwork run examples/ourmips/primes.ourMIPS

serve: $(SITE)
	$(BIN)/tickwork serve

site: $(SITE)

test: test-python test-pyodide test-web

test-python: $(SITE) peers
	$(BIN)/pytest -n auto

test-pyodide: $(SITE)
	node tests/pyodide/run.mjs web . .venv/lib/python*/site-packages

test-web: $(SITE) chromium firefox webkit peers
	cd web && npm test -- --project chromium
	cd web && npm test -- --project firefox --project webkit --grep @cross-browser

# The whole suite in Firefox, which CI leaves out.
test-firefox: $(SITE) chromium firefox peers
	cd web && npm test -- --project firefox

# CHROMIUM, FIREFOX and WEBKIT may name the browsers' executables. If one is missing, Debian's is installed.
# The test of HTTPS creates its certificate with openssl.
chromium:
	@{ node web/tools/browsers.mjs chromium && command -v openssl; } > /dev/null 2>&1 \
		|| { $(APT_INSTALL) chromium openssl; }

firefox:
	@node web/tools/browsers.mjs firefox 2> /dev/null || { $(APT_INSTALL) firefox-esr; }

webkit:
	@{ node web/tools/browsers.mjs webkit && command -v Xvfb; } > /dev/null 2>&1 \
		|| { $(APT_INSTALL) libwebkit2gtk-4.1-0 xvfb; }

# The tests and benchmarks of MIPS32 and RV32 compare with QEMU. If a tool is missing, Debian's are installed.
peers:
	@{ command -v qemu-mipsel && command -v qemu-riscv32 && command -v mipsel-linux-gnu-gcc \
		&& riscv64-unknown-elf-gcc --specs=picolibc.specs -E -include stdio.h -xc /dev/null; } > /dev/null 2>&1 \
		|| { $(APT_INSTALL) $(PEER_PACKAGES); }

lint: $(SITE)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/mypy --platform win32 --cache-dir .mypy_cache/win32
	$(BIN)/lint-imports
	cd web && npm run --silent lint

# Long searches that CI leaves out.
FUZZ_SECONDS ?= 180
FUZZ_TARGETS ?= ourMIPS rm asm stack nip nipx mips rv32 assembler elf bytecode memory spec zip number commands
RANDOM_PROGRAMS ?= 10000

# atheris has no build for Python 3.15, so the fuzzer runs on 3.14, in a virtual environment of its own.
FUZZ_PYTHON ?= python3.14
FUZZ_VENV := build/fuzz-venv

fuzz: $(FUZZ_VENV)/installed peers
	for target in $(FUZZ_TARGETS); do \
		PYTHONPATH=tests $(FUZZ_VENV)/bin/python tests/fuzz/fuzz.py $$target -max_total_time=$(FUZZ_SECONDS) \
		|| exit; done

# PYENV_VERSION overrides .python-version where pyenv provides the interpreter.
$(FUZZ_VENV)/installed: pyproject.toml
	PYENV_VERSION=3.14 $(FUZZ_PYTHON) -m venv $(FUZZ_VENV)
	$(FUZZ_VENV)/bin/pip install --quiet --ignore-requires-python --editable '.[fuzz]'
	touch $@

soak: $(READY) peers
	TICKWORK_RANDOM_PROGRAMS=$(RANDOM_PROGRAMS) $(BIN)/pytest -n auto \
		tests/differential tests/machines/nip/test_images.py

bench: $(SITE) chromium peers
	$(BIN)/python -m compileall -q src
	$(BIN)/python bench/run.py

docs: $(READY)
	$(BIN)/python docs/generate.py

$(SITE): $(READY) $(SITE_SOURCES)
	$(BIN)/python hatch_build.py

$(READY): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/python -m compileall -q src
	touch $@
