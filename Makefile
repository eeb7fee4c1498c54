BIN := .venv/bin
NOT_FAST := micropython or xtensa or models or browser or postgres or corpus or slow or servers
WITH_THE_TESTS := stalls state_machine talks  # benchmarks that need the tests' scripted parts
BENCHES ?= $(basename $(notdir $(wildcard tools/lab/bench/[a-z]*.py))) peers $(WITH_THE_TESTS)

# Every pip below installs the tested versions, and builds with them too.
export PIP_CONSTRAINT := constraints.txt
export PIP_BUILD_CONSTRAINT := constraints.txt

.PHONY: setup demo talk deploy test test-firmware test-fast test-servers lint bench
.NOTPARALLEL:

setup: .venv/ready

# There is one .venv, and each target adds to it what it needs. The developers' holds everything.
.venv/ready-to-deploy: pyproject.toml constraints.txt
	python3 -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip
	$(BIN)/pip install --quiet --no-warn-conflicts --group deploy
	$(BIN)/pip install --quiet --no-deps --editable .
	touch $@

.venv/ready-to-run: pyproject.toml constraints.txt
	python3 -m venv .venv
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/ready: pyproject.toml constraints.txt
	python3 -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	$(BIN)/pip install --quiet --upgrade --target .venv/micropython-stubs micropython-esp32-stubs
	touch .venv/ready-to-deploy .venv/ready-to-run $@

demo: .venv/ready-to-run
	$(BIN)/companion demo --out build/demo

talk: .venv/ready-to-run
	$(BIN)/companion talk $(ARGS)

deploy: .venv/ready-to-deploy
	$(BIN)/companion unit deploy $(if $(SETTINGS),--settings '$(SETTINGS)') $(if $(PORT),--port '$(PORT)') $(ARGS)

# Tests start many processes, each of which would otherwise compile its modules anew.
test test-firmware test-fast test-servers: export PYTHONDONTWRITEBYTECODE :=

# There are more workers than cores, since many tests wait for a server or a serial port.
test: setup
	$(BIN)/pytest -n 4 --dist worksteal -m 'not (servers or postgres)'

test-firmware: setup
	$(BIN)/pytest -n 2 --dist worksteal host_tests/firmware

test-fast: setup
	$(BIN)/pytest -n 2 -m 'not ($(NOT_FAST))'

test-servers: setup
	$(BIN)/pytest -n 2 -m 'servers or postgres'

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/lint-imports --no-cache
	$(BIN)/python -m lab.lint_english
	$(BIN)/mypy
	$(BIN)/mypy --config-file firmware/mypy.ini
	MYPYPATH=boards:tools $(BIN)/mypy --explicit-package-bases --cache-dir .mypy_cache/boards boards/virtual
	$(BIN)/python -m companion_tools.device.tree

# It has an environment of its own, since it needs other versions of some libraries.
.venv/pipecat: | setup
	python3 -m venv $@
	PIP_CONSTRAINT= $@/bin/pip install --quiet 'pipecat-ai[openai,silero,websocket]==1.15.0' uvicorn

.venv/micro-wake-word: | setup
	$(BIN)/pip install --quiet --target $@ pymicro-wakeword

.venv/wake/%.wake: $(wildcard tools/companion_tools/device/wake/training/*.py) | setup
	$(BIN)/companion wake train $* --out $@

FOR_peers := .venv/pipecat
FOR_waiting := .venv/pipecat
FOR_wake := .venv/micro-wake-word .venv/wake/alexa.wake .venv/wake/jarvis.wake

bench: setup $(foreach name,$(BENCHES),$(FOR_$(name)))
	set -e; for name in $(BENCHES); do echo "== $$name"; \
	  if echo $(WITH_THE_TESTS) | grep -qw $$name; then $(BIN)/python -m host_tests.$$name; \
	  else $(BIN)/python -m lab.bench $$name; fi; done
