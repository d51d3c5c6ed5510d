PYTHON ?= python3
BIN := .venv/bin
LINT_ENV := QUOTH_DATA_DIR=.venv/lint-data
TYPESCRIPT := clients/typescript
NODE_TOOLS := $(TYPESCRIPT)/node_modules/.installed

.PHONY: run test lint format typescript bench stress

run: .venv/installed  ## Start the server. Pass options like this: make run ARGS="--port 9000"
	$(BIN)/quoth serve $(ARGS)

# Tests start many processes, and often wait for them. So compile first, and use more workers than cores.
test: .venv/developing
	@$(BIN)/python -m compileall -q accounts dashboard memory quoth
	$(BIN)/pytest -n 5 --dist loadfile --no-loadscope-reorder $(ARGS)

lint: .venv/linting $(NODE_TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/python -m scripts.keywords --check
	$(LINT_ENV) $(BIN)/mypy
	$(BIN)/lint-imports
	$(LINT_ENV) $(BIN)/python manage.py makemigrations --check --dry-run
	$(LINT_ENV) $(BIN)/python -m scripts.typescript --check
	npm run --silent --prefix $(TYPESCRIPT) lint

bench: .venv/developing  ## make bench LOCOMO=locomo10.json LONGMEMEVAL=longmemeval_s.json AGAINST=COMMIT
ifdef COMPILER  # Answer accuracy, which is paid for: add COMPILER=NAME, and CAP_USD=20 or CAP_TOKENS=N.
	$(BIN)/python -m benchmarks.answers $(LOCOMO) $(LONGMEMEVAL) --compiler $(COMPILER) \
		$(if $(CAP_USD),--cap-usd $(CAP_USD)) $(if $(CAP_TOKENS),--cap-tokens $(CAP_TOKENS)) $(ARGS)
else
	@test -n "$(LOCOMO)" || { echo "Name the data: make bench LOCOMO=FILE [LONGMEMEVAL=FILE] [AGAINST=COMMIT]"; exit 2; }
	$(BIN)/pip install --quiet --editable ".[sentence-transformers]"
	$(BIN)/python -m benchmarks.quality $(LOCOMO) $(LONGMEMEVAL) --mem0 LoCoMo
	$(BIN)/python -m benchmarks.speed prepare $(LOCOMO)
	$(BIN)/python -m benchmarks.speed run $(LOCOMO) $(if $(AGAINST),--against $(AGAINST))
	$(BIN)/python -m benchmarks.speed.bulk $(LOCOMO) $(if $(AGAINST),--against $(AGAINST))
endif

stress: .venv/developing  ## Load and faults, against servers of its own on loopback
	$(BIN)/python -m benchmarks.stress $(ARGS)

format: .venv/developing
	$(BIN)/python -m scripts.keywords
	$(LINT_ENV) $(BIN)/python -m scripts.typescript
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .
	$(if $(wildcard $(NODE_TOOLS)),npm run --silent --prefix $(TYPESCRIPT) format)

typescript: $(NODE_TOOLS)  ## What the TypeScript client's tests need. Without it they are skipped.

$(NODE_TOOLS): $(TYPESCRIPT)/package.json
	cd $(TYPESCRIPT) && npm install --ignore-scripts --no-audit --no-fund --loglevel=error
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "Quoth needs Python 3.11 or later. Name one: make PYTHON=python3.13"; exit 1; }
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet "pip>=25.1"

.venv/installed: pyproject.toml | $(BIN)/pip
	@echo "Installing Quoth into .venv. This takes about a minute, once."
	$(BIN)/pip install --quiet --editable .
	@touch $@

.venv/developing: .venv/installed
	$(BIN)/pip install --quiet --group dev
	@touch $@

.venv/linting: .venv/developing  # mypy reads the types of these extras.
	$(BIN)/pip install --quiet --editable ".[documents,langchain,langgraph,openai-agents,postgres,pydantic-ai]"
	@touch $@
