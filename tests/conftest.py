import os
import shutil
from pathlib import Path

import jax
import pytest

from omicnets.commands import _QUICK_GPU_COMPILING


def lacking(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Let calls and commands share their compiled programs, outside the home folder."""
    cache = tmp_path_factory.mktemp("cache")
    (cache / "omicnets").mkdir()
    jax.config.update("jax_compilation_cache_dir", str(cache / "omicnets"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_CACHE_HOME", str(cache))
        patch.setenv("JAX_COMPILATION_CACHE_DIR", str(cache / "omicnets"))
        patch.setenv("XLA_FLAGS", _QUICK_GPU_COMPILING)  # they are part of a program's key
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
