PYTHON ?= python3
BIN := .venv/bin
# Checks load the settings, which must not touch the user's data folder.
SCRATCH := COCREATE_DATA_DIR=.venv/scratch
# Those that lean on locks, constraints, ordering or JSON, where the two databases differ.
DATABASE_TESTS := tests/test_snapshot.py tests/test_jobs.py tests/test_runs.py tests/test_documents.py
# Where the pinned versions must install without a compiler.
PLATFORMS := x86_64-manylinux_2_28 aarch64-manylinux_2_28 x86_64-pc-windows-msvc x86_64-apple-darwin aarch64-apple-darwin
WHEEL_CHECKS := $(foreach python,3.11 3.12 3.13 3.14,$(PLATFORMS:%=wheels/$(python)/%))

.PHONY: run test test-cluster test-cluster-quick faults release-fixture test-live test-slow fuzz bench bench-editor screenshots lint lint-js vendor js-sdk messages constraints wheels

run: .venv/installed
	$(BIN)/cocreate $(ARGS)

test: lint
	$(BIN)/pytest -n 4 --dist worksteal $(ARGS)

# These three need PostgreSQL, Redis and nginx installed, and start their own on loopback.
test-cluster: .venv/installed-dev
	$(BIN)/pytest -m cluster $(ARGS)
	TEST_ON_CLUSTER=1 $(BIN)/pytest -n 3 --dist worksteal $(ARGS)

# The files are handed out in this order, the longest first.
test-cluster-quick: .venv/installed-dev
	QUICK=1 TEST_ON_CLUSTER=1 $(BIN)/pytest -n 3 --dist loadfile --no-loadscope-reorder \
		-m 'not live and not bench and not slow' -k 'not one_machine' \
		tests/faults tests/cluster/test_two_servers.py tests/cluster/test_moving.py $(DATABASE_TESTS)

# As root, to mount a disk to fill. FAULTS, SEED and MINUTES change the round.
faults: .venv/installed-dev
	$(BIN)/pytest -m faults -s $(ARGS)

release-fixture: .venv/installed-dev
	$(BIN)/python -m tests.releases.sample $(or $(NAME),$(error Give it a NAME that sorts after those in tests/releases))

test-live: .venv/installed-dev
	$(BIN)/pytest -m live -s $(ARGS)

test-slow: .venv/installed-dev
	$(BIN)/pytest -m slow $(ARGS)

fuzz: .venv/installed-dev
	FUZZ_EXAMPLES=50 $(BIN)/pytest -m slow -s -q --timeout 0 tests/teams/test_fuzzing.py

# ROWS names some of the measurements in tests/bench/rows.py.
bench: .venv/installed-dev .venv/peer
	$(BIN)/python -m tests.bench --peer .venv/peer/bin/langgraph $(ROWS)

bench-editor: .venv/installed-dev
	$(BIN)/pytest -m bench -s -q tests/browser/test_editor_speed.py

screenshots: .venv/installed-dev
	$(BIN)/pytest -q tests/browser/walk_through.py

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(SCRATCH) $(BIN)/mypy
	$(BIN)/lint-imports --no-logo

# The next three need Node.
lint-js: tools/vendor/node_modules
	tools/vendor/node_modules/.bin/biome ci --error-on-warnings

vendor: tools/vendor/node_modules
	cd tools/vendor && node build.js

js-sdk: tests/protocol/js/node_modules

# Needs gettext. The compiled catalogues are committed, so that users do not.
messages: .venv/installed-dev
	for domain in django djangojs; do $(SCRATCH) $(BIN)/cocreate makemessages -d $$domain -l zh_Hans \
		--no-location --no-wrap --no-obsolete -i tests -i tools/vendor -i static/vendor; done
	cd cocreate && COCREATE_DATA_DIR=../.venv/scratch ../$(BIN)/cocreate compilemessages

constraints:
	uv pip compile --universal --python-version 3.11 --extra dev --no-header --no-annotate -q pyproject.toml -o constraints.txt

wheels: $(WHEEL_CHECKS)

# Offline first, or each check would ask the index again about every package.
$(WHEEL_CHECKS): RESOLVE = MACOSX_DEPLOYMENT_TARGET=13.0 $(BIN)/uv pip compile -q --only-binary :all: \
	--python-version $(*D) --python-platform $(*F) -c constraints.txt --extra fireworks --extra groq --extra s3 pyproject.toml
$(WHEEL_CHECKS): wheels/%: .venv/installed-dev
	@$(RESOLVE) --offline >/dev/null 2>&1 || $(RESOLVE) >/dev/null

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.version_info >= (3, 11) or sys.exit("Cocreate needs Python 3.11 or newer. Try: make run PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -c constraints.txt -e .
	touch $@

# uv does in seconds what takes pip minutes.
.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/pip
	$(BIN)/pip install -q -c constraints.txt uv
	$(BIN)/uv pip install -q --python $(BIN)/python -c constraints.txt -e '.[dev]'
	touch $@ .venv/installed

.venv/peer: tests/bench/peer/requirements.txt | .venv/installed-dev
	$(BIN)/uv venv -q --clear --python $(BIN)/python $@
	$(BIN)/uv pip install -q --python $@ -r $<

tools/vendor/node_modules tests/protocol/js/node_modules: %/node_modules: %/package.json
	cd $* && npm ci --no-audit --no-fund
	touch $@
