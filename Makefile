PYTHON ?= python3
BIN := .venv/bin
DEMO := .demo
PEER := .venv/peer

.PHONY: test lint demo bench fixture

# The tests start Python in many processes, which need not each compile the source.
unexport PYTHONDONTWRITEBYTECODE

test: lint
	$(BIN)/pytest -q -n auto --dist worksteal -o tmp_path_retention_count=1

lint: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The demo has git settings of its own, so it needs no identity and touches no global hook.
demo: export GIT_CONFIG_GLOBAL = $(abspath $(DEMO))/gitconfig
demo: export GIT_CONFIG_NOSYSTEM = 1
demo: .venv/run
	@rm -rf "$(DEMO)/tea" && mkdir -p "$(DEMO)" && echo '*' > "$(DEMO)/.gitignore"
	@printf '[user]\nname = Demo\nemail = demo@example.org\n[safe]\ndirectory = *\n' > "$$GIT_CONFIG_GLOBAL"
	@set -e; PATH="$(CURDIR)/$(BIN):$$PATH"; cd "$(DEMO)"; \
	run() { printf '$$ %s\n' "$$1"; eval "$$1" 2>&1; }; \
	run 'vault init --demo tea && cd tea'; echo; \
	run 'vault check atlas intake/noborigama.md'; echo; \
	run 'vault triage'; echo; \
	run 'vault reweave --apply'; echo; \
	run 'vault import meeting-2026-03-05.vtt'; echo; \
	run 'vault absorb meeting-2026-03-05 --apply'; echo; \
	run 'vault ask "Who works at the firms that Mina advises?"'; echo; \
	run 'git rm -q atlas/concepts/urushi.md'; \
	if run 'git commit -m "Drop a page"'; then exit 1; fi; echo; \
	run 'git restore --staged --worktree atlas'; \
	run 'echo "Fired the [[anagama]] all night." >> journal/2026-02-26.md'; \
	run 'git commit -am "Note the firing"'; echo; \
	echo "Open $(DEMO)/tea in Obsidian, or go on with $(BIN)/vault -C $(DEMO)/tea --help"

# ONLY names benchmarks, or is `all`. Without it, those that have a target run.
bench: .venv/dev $(PEER)/bin/hvk
	@test -n "$(VAULT)" || { echo 'Name a vault, which is only read: make bench VAULT=~/notes' >&2; exit 2; }
	@$(BIN)/python tests/bench.py --peer $(PEER)/bin/hvk "$(VAULT)" $(ONLY)

# What later releases are held to: see docs/reference/promises.md.
fixture: .venv/dev
	PYTHONPATH=tests $(BIN)/python -m promises $(if $(FORCE),--force)

$(PEER)/bin/hvk:
	$(PYTHON) -m venv $(PEER)
	$(PEER)/bin/pip install --quiet --disable-pip-version-check headless-vault-kit==0.1.0

.venv/run: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	@touch $@

.venv/dev: .venv/run
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	@touch $@
