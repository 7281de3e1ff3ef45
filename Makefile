PYTHON ?= python3
BIN := .venv/bin

.PHONY: install demo app test check wheel bench validate

install: .venv/.installed

.venv/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[dev]'
	touch $@

demo: install
	$(BIN)/shelfwise demo --out demo

demo/promo/fit.nc: | install
	$(BIN)/shelfwise demo --out demo

app: install demo/promo/fit.nc
	$(BIN)/shelfwise serve demo/price demo/ratings demo/promo --open

test: install
	$(BIN)/pytest -q -n auto --dist loadfile

check: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

wheel:
	scripts/try_install.sh wheel pinned $(PYTHON)

# The peers need other versions of some libraries, so they get an environment of their own.
.venv-bench/.installed: pyproject.toml benchmarks/requirements.txt
	$(PYTHON) -m venv .venv-bench
	.venv-bench/bin/python -m pip install --quiet --disable-pip-version-check -r benchmarks/requirements.txt -e .
	touch $@

bench: .venv-bench/.installed
	.venv-bench/bin/python benchmarks/samplers.py

validate: .venv-bench/.installed
	.venv-bench/bin/python -m validation
