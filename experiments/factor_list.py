"""Derive the shipped lists of transcription factors and human genes from org.Hs.eg.db.

    apt-get download r-bioc-org.hs.eg.db && dpkg -x r-bioc-org.hs.eg.db_*.deb package
    python experiments/factor_list.py $(find package -name org.Hs.eg.sqlite)

Bioconductor's own package has the same file, and R is not needed.
"""

import re
import sqlite3
from collections import defaultdict
from contextlib import closing
from pathlib import Path

import typer

from omicnets.io.results import write_text
from omicnets.knowledge.factors import FACTORS_FILE, GENES_FILE

ACTIVITY = "GO:0003700"  # DNA-binding transcription factor activity
# The database's aliases cannot all be taken: INS-1 is one of FOXM1's, and Ins1 is mouse insulin.
# So these are the names in common use, and `_other_names` checks each against the database.
COMMON_NAMES = (
    "AML1 ARNTL ARNTL2 BLIMP1 BSAP C-FOS C-JUN C-MYB C-MYC C-REL CHX10 COUP-TFI COUP-TFII CTIP2 "
    "E2A EKLF HNF3B HNF6 KROX20 MASH1 MATH1 MYOD N-MYC NGN1 NGN2 NGN3 NKX2-9 NUR77 NURR1 "
    "OCT3/4 OCT4 P53 PLZF PRRXL1 PU.1 SLUG SNAIL T T-BET TBR2 TRP53"
)
MOUSE_NAMES = {"TP63": "TRP63", "TP73": "TRP73"}  # which the human database lacks
CREDIT = """\
# Human genes with DNA-binding transcription factor activity ({term} and its descendants).
# From the Gene Ontology, release {GOSOURCEDATE}, by the Gene Ontology Consortium, under CC BY 4.0:
# https://geneontology.org, https://creativecommons.org/licenses/by/4.0/
# Annotations and names are those of NCBI Gene ({EGSOURCEDATE}), with ids of Ensembl and UniProt, as
# Bioconductor's org.Hs.eg.db has them. experiments/factor_list.py chose the rows and the names.
# Each line has a symbol and then the gene's other names.
"""


def _plain(name: str) -> str:
    return re.sub(r"[-./]", "", name.upper())


def _other_names(database: sqlite3.Connection, coding: set[str]) -> dict[str, set[str]]:
    """Give each gene's ids and common names, but none that could mean another gene."""

    def pairs(column: str, table: str) -> list[tuple[str, str]]:
        query = f"SELECT {column}, symbol FROM {table} JOIN gene_info USING (_id)"
        return database.execute(query).fetchall()

    official = {symbol.upper() for (symbol,) in database.execute("SELECT symbol FROM gene_info")}
    meanings: dict[str, set[str]] = defaultdict(set)
    owners: dict[str, set[str]] = defaultdict(set)
    for alias, symbol in pairs("alias_symbol", "alias"):
        meanings[_plain(alias)] |= {symbol} & coding
    for name in [*COMMON_NAMES.split(), *(symbol for symbol in coding if symbol[:3] == "NKX")]:
        if len(meanings[_plain(name)]) != 1:
            typer.echo(f"Left out {name}, which may mean {sorted(meanings[_plain(name)])}.")
            continue
        for spelling in (name, _plain(name), re.sub("[-/]", ".", name)):
            owners[spelling] |= meanings[_plain(name)]
    proteins = [pair for pair in pairs("uniprot_id", "uniprot") if pair[0][0] in "OPQ"]
    for name, symbol in [*pairs("ensembl_id", "ensembl"), *proteins]:
        owners[name].add(symbol)
    names = defaultdict(set, {symbol: {name} for symbol, name in MOUSE_NAMES.items()})
    for name, symbols in owners.items():
        if name not in official and len(only := symbols & coding or symbols) == 1:
            names[only.pop()].add(name)
    return names


def main(sqlite: Path, out: Path = FACTORS_FILE.parent) -> None:
    """Write both lists."""
    with closing(sqlite3.connect(f"{sqlite.absolute().as_uri()}?mode=ro", uri=True)) as database:

        def symbols(table: str, column: str, value: str) -> set[str]:
            query = f"SELECT symbol FROM {table} JOIN gene_info USING (_id) WHERE {column} = ?"
            return {symbol for (symbol,) in database.execute(query, [value])}

        factors = symbols("go_mf_all", "go_id", ACTIVITY)
        coding = symbols("genetype", "gene_type", "protein-coding")
        names = _other_names(database, coding)
        credit = CREDIT.format(term=ACTIVITY, **dict(database.execute("SELECT * FROM metadata")))
    lines = [" ".join([symbol, *sorted(names[symbol])]) + "\n" for symbol in sorted(factors)]
    write_text(out / FACTORS_FILE.name, [credit, *lines])
    write_text(out / GENES_FILE.name, "\n".join(sorted(map(str.upper, coding))) + "\n")
    typer.echo(f"Wrote {len(factors):,} factors and {len(coding):,} genes to {out}.")


if __name__ == "__main__":
    typer.run(main)
