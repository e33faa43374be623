import gc
import os
import shutil
from pathlib import Path
from types import SimpleNamespace

# Each worker has one core. The libraries read this as they are imported.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_NUM_THREADS", "1")
# Tests spend most of their time compiling small programs, which run only briefly.
os.environ.setdefault("JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS", "0.03")
os.environ.setdefault("JAX_TRACEBACK_IN_LOCATIONS_LIMIT", "0")
os.environ.setdefault("EQX_ON_ERROR", "nan")

import jax
import numpy as np
import pandas as pd
import pytest


def pytest_configure(config):
    """Set XLA's flags for commands too, since they are part of a compiled program's key."""
    flags = "--xla_gpu_autotune_level=0"
    if "not slow" in config.option.markexpr:
        flags += " --xla_backend_optimization_level=0"
    os.environ.setdefault("XLA_FLAGS", flags)
    gc.set_threshold(200_000)  # tracing makes many objects, and few of them garbage


def pytest_collection_modifyitems(items):
    """Start the longest files early, or one worker would end up alone with them."""
    items.sort(key=lambda item: item.path.name not in ("test_notebooks.py", "test_docs.py"))


def lacking(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Let all workers' calls and commands share compiled programs, outside the home folder."""
    own = tmp_path_factory.getbasetemp()
    cache = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "cache"
    (cache / "omicnets").mkdir(parents=True, exist_ok=True)
    jax.config.update("jax_compilation_cache_dir", str(cache / "omicnets"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(cache))
        patch.setenv("JAX_COMPILATION_CACHE_DIR", str(cache / "omicnets"))
        yield


@pytest.fixture(scope="session")
def outside_data():
    folder = Path(os.environ.get("OMICNETS_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        lacking("needs the benchmark data: set OMICNETS_DATA (see docs/benchmarks.md)")
    return folder


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if (chromium := shutil.which("chromium")) is None:
        lacking("needs chromium on the PATH")
    flags = ["--disable-quic", "--enable-unsafe-swiftshader"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=flags)


@pytest.fixture
def double_precision():
    with jax.enable_x64(True):
        yield


@pytest.fixture(scope="session")
def regulons():
    """Bulk courses of 72 genes that follow six regulators' activities, and a broad pattern.

    The mRNA of R0 and R1 is their activity, that of R2 and R3 is noise, and R4 and R5 are not
    measured. Every third target is repressed. Half of the targets have their edge known.
    """
    random, time = np.random.default_rng(0), np.tile(np.arange(8), 4)
    sheet = pd.DataFrame({"time": time, "condition": np.repeat([*"abcd"], 8)})
    sheet.index = [f"s{number}" for number in range(len(sheet))]
    waves = np.sin(
        random.uniform(0.4, 1.2, (4, 1, 7)) * time[:8, None] + random.uniform(0, 7, (4, 1, 7))
    )
    activity = pd.DataFrame(waves.reshape(-1, 7)[:, :6], sheet.index).add_prefix("R")
    numbers = np.arange(72)
    truth = pd.DataFrame(
        {"source": activity.columns[numbers // 12], "target": [f"g{n:02}" for n in numbers]}
    )
    truth["sign"] = np.where(numbers % 3 == 2, -1, 1)
    values = activity[truth["source"]].set_axis(truth["target"], axis=1) * truth["sign"].to_numpy()
    values += 0.5 * waves.reshape(-1, 7)[:, 6:] + random.normal(0, 0.25, values.shape)
    own = activity.iloc[:, :4] * [1, 1, 0, 0] + random.normal(0, 0.05, (len(sheet), 4))
    return SimpleNamespace(
        inputs={"data": values.join(own) + 5, "obs": sheet, "bulk": True, "quiet": True},
        activity=activity,
        truth=truth,
        known=truth[numbers % 2 == 0],
        hidden=truth[numbers % 2 == 1],
    )
