"""Telling one run from another: by what it is given, and by the code that computes it."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pandas as pd

from omicnets import __version__


def fingerprint(*parts: object) -> str:
    """Hash the arrays, tables and plain values that make one run differ from another."""
    digest = hashlib.sha256()
    for part in parts:
        if isinstance(part, pd.DataFrame):
            digest.update(part.to_csv().encode())
        elif isinstance(part, np.ndarray) and part.dtype != object:
            digest.update(np.ascontiguousarray(part).data)
        else:
            digest.update(json.dumps(part, default=list, sort_keys=True).encode())
    return digest.hexdigest()


def source_digest(*folders: Path) -> str:
    """Hash the version and the Python files in these folders, so that any upgrade or edit shows.

    Call it on import, while the source on disk is still the code that runs.
    """
    files = [file for folder in folders for file in sorted(folder.rglob("[!.]*.py"))]
    texts = (file.read_text(encoding="utf-8") for file in files if not file.parent.match(".*"))
    return hashlib.sha256("\0".join([__version__, *texts]).encode()).hexdigest()
