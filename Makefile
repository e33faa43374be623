PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

CUDA := .venv-cuda
GENES ?= 10
ON_TWO_CORES := --numprocesses 2 --dist loadfile --no-loadscope-reorder

.PHONY: install demo test test-slow lint pins gpu-compile

install: .venv/installed

.venv/pyvenv.cfg: .python-version
	$(PYTHON) -m venv --clear .venv

.venv/installed: pyproject.toml requirements.txt .venv/pyvenv.cfg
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

# Needs no GPU. The CUDA compiler takes 630 MB, so it stays out of .venv.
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
		--python-version $(shell cat .python-version) --no-header --no-annotate --quiet --output-file requirements.txt
