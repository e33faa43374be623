PYTHON ?= python3
BIN := .venv/bin

LOWEST := .venv-lowest
CUDA := .venv-cuda
GENES ?= 10
ON_TWO_CORES := --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: install demo test test-slow test-lowest lint pins gpu-compile

install: .venv/installed

.venv/installed: pyproject.toml requirements.txt
	$(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet --requirement requirements.txt
	$(BIN)/python -m pip install --quiet --no-deps --editable .
	touch $@

demo: install
	$(BIN)/minie demo --out results/demo --force

# Many tests start a command, which would parse our source anew where Python may keep no bytecode.
test: install
	$(BIN)/python -m compileall -q omicnets minie_jax pgrn midne_jax experiments
	$(BIN)/pytest $(ON_TWO_CORES)

test-slow: install
	$(BIN)/pytest $(ON_TWO_CORES) -m slow

# Each dependency at the floor that pyproject.toml declares. TESTS narrows the run.
# Old libraries call what their own, newer dependencies have deprecated.
test-lowest: $(LOWEST)/installed
	$(LOWEST)/bin/pytest $(ON_TWO_CORES) -W ignore::DeprecationWarning $(TESTS)

$(LOWEST)/installed: pyproject.toml | install
	$(PYTHON) -m venv --clear $(LOWEST)
	$(BIN)/uv pip compile pyproject.toml --extra app --extra cluster --resolution lowest-direct \
		--python $(LOWEST) --quiet --output-file $(LOWEST)/floors.txt
	$(BIN)/uv pip install --python $(LOWEST) --quiet --requirement $(LOWEST)/floors.txt \
		--editable . hypothesis ipykernel nbclient playwright pytest pytest-xdist
	touch $@

# Needs no GPU. The CUDA compiler takes 570 MB, so it stays out of .venv.
gpu-compile: $(CUDA)/installed
	@PYTHONPATH=$(CUDA) JAX_SKIP_CUDA_CONSTRAINTS_CHECK=1 JAX_PLATFORMS=cpu \
		XLA_FLAGS=--xla_gpu_cuda_data_dir=$(abspath $(CUDA))/nvidia/cuda_nvcc \
		$(BIN)/python experiments/minie/gpu_compile.py --genes $(GENES)

$(CUDA)/installed: requirements.txt | install
	rm -rf $(CUDA)
	version=$$($(BIN)/python -c "import jaxlib; print(jaxlib.__version__)") && \
		$(BIN)/python -m pip install --quiet --no-deps --target $(CUDA) \
		jax-cuda12-pjrt==$$version jax-cuda12-plugin==$$version nvidia-cuda-nvcc-cu12
	touch $@

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Pins hold for every supported Python. Add --upgrade to move them all.
pins: install
	$(BIN)/uv pip compile pyproject.toml --extra app --extra cluster --extra dev --universal \
		--python-version 3.11 --no-header --no-annotate --quiet --output-file requirements.txt
