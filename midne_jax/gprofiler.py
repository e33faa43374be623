"""Enrichment by the g:Profiler web service. Nothing else in the project uses the network."""

import http.client
import json
from urllib.request import Request, urlopen

import pandas as pd

from omicnets.errors import InputError
from omicnets.notes import note

_FIELDS = {
    "query": "cluster",
    "source": "library",
    "name": "term",
    "native": "id",
    "intersection_size": "overlap",
    "term_size": "term_size",
    "query_size": "cluster_size",
    "p_value": "fdr",  # it reports only the adjusted one
    "effective_domain_size": "domain",
}


def ask_gprofiler(
    groups: dict[object, list[str]],
    background: list[str],
    *,
    organism: str,
    url: str,
    timeout: float,
    alpha: float,
) -> pd.DataFrame:
    """Send all groups in one request, and give the significant terms."""
    if not url.startswith(("http://", "https://")):
        raise InputError(f"--url is {url!r}. Give an address that starts with https://.")
    question = {
        "organism": organism,
        "query": {str(label): genes for label, genes in groups.items()},
        "domain_scope": "custom",
        "background": background,
        "significance_threshold_method": "fdr",
        "user_threshold": alpha,
        "no_evidences": True,
    }
    address = f"{url.rstrip('/')}/api/gost/profile/"
    request = Request(address, json.dumps(question).encode(), {"Content-Type": "application/json"})
    note(f"Sending the names of {len(background):,} genes to {url}.")
    try:
        with urlopen(request, timeout=timeout) as reply:
            rows = [[term[field] for field in _FIELDS] for term in json.load(reply)["result"]]
    except (OSError, http.client.HTTPException, ValueError, KeyError, TypeError) as fault:
        if hasattr(fault, "close"):
            fault.close()
        raise InputError(
            f"g:Profiler gave no usable answer at {url}: {fault}. Try again, raise --timeout, or "
            "work offline with --gmt FILE."
        ) from fault
    table = pd.DataFrame(rows, columns=list(_FIELDS.values()))
    table["cluster"] = table["cluster"].map({str(label): label for label in groups})
    expected = table["term_size"] * table["cluster_size"] / table["domain"]
    return table.assign(fold=(table["overlap"] / expected).astype(float).round(2))
