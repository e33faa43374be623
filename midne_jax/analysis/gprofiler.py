"""Enrichment by the g:Profiler web service. Nothing else in the project uses the network."""

import http.client
import json
from contextlib import suppress
from http import HTTPStatus
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.runs.notes import counted, note, warn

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
    universe: str,
    timeout: float,
    alpha: float,
) -> pd.DataFrame:
    """Send all groups in one request, and give the significant terms."""
    if not url.startswith(("http://", "https://")):
        raise InputError(f"--url is {url!r}. Give an address that starts with https://.")
    question = {
        "organism": organism,
        "query": {str(label): genes for label, genes in groups.items()},
        "domain_scope": "custom_annotated" if universe == "annotated" else "custom",
        "numeric_ns": "ENTREZGENE_ACC",  # what a gene named by a bare number is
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
            answer = json.load(reply)
        rows = [[term[field] for field in _FIELDS] for term in answer["result"]]
        _report_unused(answer.get("meta", {}).get("genes_metadata", {}), groups, organism)
    except InputError:
        raise
    except (OSError, http.client.HTTPException, ValueError, KeyError, TypeError) as fault:
        raise _failure(fault, url) from fault
    table = pd.DataFrame(rows, columns=list(_FIELDS.values())).astype({"term": str, "id": str})
    table["cluster"] = table["cluster"].astype(str).map({str(label): label for label in groups})
    expected = table["term_size"] * table["cluster_size"] / table["domain"]
    return table.assign(fold=(table["overlap"] / expected).astype(float).round(2))


def _report_unused(found: dict[str, Any], groups: dict[object, list[str]], organism: str) -> None:
    """Name the genes that the service left out. If that is most of them, its answer is void."""
    asked = {gene.casefold(): gene for genes in groups.values() for gene in genes}
    unknown, ambiguous = (
        sorted(
            {asked[key] for name in found.get(kind) or () if (key := str(name).casefold()) in asked}
        )
        for kind in ("failed", "ambiguous")
    )
    if 2 * len(unknown) > len(asked):
        raise InputError(
            f"g:Profiler knows only {len(asked) - len(unknown):,} of the {len(asked):,} genes in "
            f"{organism}, and not {listing(unknown)}. Check --organism, and the genes' names."
        )
    for names, cause in [(unknown, "that it does not know"), (ambiguous, "with an ambiguous name")]:
        if names:
            warn(
                f"g:Profiler left out {counted(len(names), 'gene')} {cause}: {listing(names, 20)}."
            )


def _failure(fault: Exception, url: str) -> InputError:
    """Pass on what the service says is wrong with a request."""
    said, remedy = str(fault), "Try again, raise --timeout"
    if isinstance(fault, HTTPError):
        with fault, suppress(OSError, http.client.HTTPException, ValueError, KeyError, TypeError):
            said += f": {json.load(fault)['message']!r}"
        if fault.code == HTTPStatus.BAD_REQUEST:
            remedy = "Check --organism and the genes' names"
    return InputError(
        f"g:Profiler gave no usable answer at {url}: {said}. {remedy}, or work offline with "
        "--gmt FILE."
    )
