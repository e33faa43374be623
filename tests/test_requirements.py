"""The tests run with the pinned versions, so no floor may promise an older one."""

import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_each_floor_is_the_pinned_version():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    extras = project["optional-dependencies"]
    floors = [*project["dependencies"], *extras["app"], *extras["cluster"]]
    pins = (ROOT / "requirements.txt").read_text().split()
    assert [floor for floor in floors if floor.replace(">=", "==") not in pins] == []
