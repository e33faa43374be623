"""Tables of orthologues, and joining the genes of one species to those of another."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce

import pandas as pd

from omicnets.errors import InputError, listing
from omicnets.io.roles import Roles
from omicnets.io.tables import TableSource, load_table
from omicnets.io.titles import has_role
from omicnets.names import pair_names, report_matches, undecorated, warn_of_dates
from omicnets.runs.notes import counted, note, warn

MOST_ORTHOLOGUES = 10  # a larger family, as of olfactory receptors, has no gene-for-gene match
_NO_NAME = ("", "-", "N/A", "NULL", "NaN")
_MOST_GENES_A_NAME = 10  # on average; a column of chromosomes or of homology types has more
_OPEN_READING_FRAME = re.compile(r"C\w+orf\d+")  # the only human symbols with small letters


@dataclass(frozen=True, eq=False)
class Orthologues:
    """Pairs of a `name` in another species and a `gene` of the network's. A blank is no partner."""

    pairs: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=["name", "gene"]))

    @cached_property
    def partners(self) -> dict[str, list[str]]:
        """The genes for each of the other species' names."""
        found: dict[str, list[str]] = {}
        for name, gene in self.pairs.to_numpy().tolist():
            found.setdefault(name, []).extend([gene] if gene else [])
        found.pop("", None)
        return found

    @cached_property
    def genes(self) -> set[str]:
        """The genes of the network's species that the table lists."""
        return set(self.pairs["gene"].tolist()) - {""}

    def among(self, genes: Collection[str]) -> "Orthologues":
        """Keep the names that could be joined to these genes, rightly or by case."""
        folded = list({undecorated(gene).casefold() for gene in genes})
        is_near = self.pairs.apply(lambda names: names.str.casefold().isin(folded)).any(axis=1)
        names = self.pairs["name"]
        kept = is_near | (names.isin(names[is_near]) & (names != ""))
        return Orthologues(self.pairs[kept].reset_index(drop=True))

    def translate(self, names: Iterable[str], origin: str) -> dict[str, list[str]]:
        """Give each name its orthologues. One of the network's species, or with none, stays."""
        listed = {name: undecorated(name) for name in names}
        # A few symbols mean different genes in the two species, so the other names decide.
        votes = sum((key in self.partners) - (key in self.genes) for key in listed.values())
        found = {
            name: self.partners[key]
            for name, key in listed.items()
            if self.partners.get(key) and (votes > 0 or key not in self.genes)
        }
        if families := sorted(name for name, own in found.items() if len(own) > MOST_ORTHOLOGUES):
            warn(
                f"{origin}: did not translate {counted(len(families), 'gene')} with over "
                f"{MOST_ORTHOLOGUES} orthologues each: {listing(families)}."
            )
        found = {name: own for name, own in found.items() if len(own) <= MOST_ORTHOLOGUES}
        if found:
            several = sum(len(own) > 1 for own in found.values())
            note(
                f"{origin}: translated {len(found):,} of {counted(len(listed), 'gene')} by the "
                f"table of orthologues{f', {several:,} of them to several' * bool(several)}."
            )
        return {name: found.get(name, [name]) for name in listed}

    def spell(self, names: Iterable[str], known: Iterable[str], origin: str) -> dict[str, str]:
        """Pair names as `pair_names` does, but never two species' by case alone without a word."""
        pairs = pair_names(names, known)
        alike = {name: gene for name, gene in pairs.items() if _are_of_two_species(name, gene)}
        ruled_out = {n for n, gene in alike.items() if n in self.partners or gene in self.genes}
        if guessed := sorted(alike.keys() - ruled_out):
            remedy = (
                "The table of orthologues lists none of them."
                if len(self.pairs)
                else "Give a table of orthologues with --orthologues."
            )
            warn(
                f"{origin}: joined {counted(len(guessed), 'gene')} by case alone, as "
                f"{guessed[0]} to {alike[guessed[0]]}. If these are of two species, such as mouse "
                f"and human, some may be no orthologues, and others are missed, as Trp53 is for "
                f"TP53. {remedy}"
            )
        return {name: gene for name, gene in pairs.items() if name not in ruled_out}

    def join(self, names: Iterable[str], known: Iterable[str], origin: str) -> dict[str, list[str]]:
        """Give the known genes that each name stands for, and leave out the names with none."""
        translated = self.translate(names, origin)
        spelling = self.spell((gene for own in translated.values() for gene in own), known, origin)
        found = {
            name: [spelling[gene] for gene in own if gene in spelling]
            for name, own in translated.items()
        }
        return {name: own for name, own in found.items() if own}

    def match(
        self, names: Iterable[str], known: Sequence[str], origin: str
    ) -> dict[str, list[str]]:
        """Join a list of genes, report the overlap, and refuse to go on with none."""
        given = list(dict.fromkeys(names))
        found = self.join(given, known, origin)
        spelled = {n: n if undecorated(n) in self.partners else own[0] for n, own in found.items()}
        report_matches(given, spelled, known, what="genes", origin=origin)
        return found


type OrthologueSource = TableSource | Orthologues | None


def _are_of_two_species(one: str, other: str) -> bool:
    """Tell Sox2 and SOX2 from a name that was only typed in small letters."""
    if one == other:
        return False
    capitals, mixed = sorted(map(undecorated, (one, other)), key=str.isupper, reverse=True)
    is_mixed = mixed not in (mixed.upper(), mixed.lower())
    return capitals.isupper() and is_mixed and not _OPEN_READING_FRAME.match(mixed)


def read_orthologues(source: OrthologueSource, genes: Collection[str]) -> Orthologues:
    """Read MGI's reports, an export of Ensembl's BioMart, or any table with a column a species.

    The column that has the most of these `genes` is their species'. Every other column of symbols
    or ids is translated to it, so neither the columns' titles nor their order matter.
    """
    if source is None or isinstance(source, Orthologues):
        return source or Orthologues()
    table = load_table(source, "orthologues", titled=None)
    roles = Roles(table)
    cells = pd.DataFrame({at: table.text(at, allow_blank=True) for at in roles.free()}, dtype=str)
    cells = cells.mask(cells.isin(_NO_NAME) | ((cells == "NA") & ("NA" not in genes)), "")
    cells = cells.map(undecorated)
    classes, species = roles.titled("homology class"), roles.titled("organism")
    if classes and species:
        names = cells[roles.titled("symbol", "id")].rename(columns=table.header.__getitem__)
        cells = _a_column_a_species(names, cells[classes[0]], cells[species[0]])
    elif table.has_header:
        cells = cells[[at for at in cells if not has_role(table.header[at], "annotation")]]
    own = _column_of(cells, genes, table.origin)
    warn_of_dates(cells[own].unique(), table.origin)
    others = [at for at in cells if at != own and _are_names(cells[at], cells[own].nunique())]
    pairs = cells.melt([own], others, value_name="name").rename(columns={own: "gene"})
    pairs = pairs[["name", "gene"]].drop_duplicates().sort_values(["name", "gene"])
    if not ((pairs != "").all(axis=1) & (pairs["name"] != pairs["gene"])).any():
        raise InputError(
            f"{table.origin} pairs no gene with another name. Give a column of genes for each "
            "species, such as Trp53 beside TP53."
        )
    title = table.title(own) if isinstance(own, int) else repr(own)
    note(f"{table.origin}: the column {title} names the network's genes.")
    return Orthologues(pairs.reset_index(drop=True))


def _a_column_a_species(names: pd.DataFrame, group: pd.Series, species: pd.Series) -> pd.DataFrame:
    """Turn MGI's row for each gene into a row for each set of orthologues."""
    parts = [
        own.add_prefix(f"{label} ").assign(group=group)
        for label, own in names[group != ""].groupby(species)
    ]
    joined = reduce(lambda one, other: one.merge(other, "outer", "group"), parts)
    return joined.drop(columns="group").fillna("")


def _column_of(cells: pd.DataFrame, genes: Collection[str], origin: str) -> int | str:
    """Find the column that names the network's genes. Their case tells mouse from human."""
    wanted = list(set(map(undecorated, genes)))
    counts = {at: int(cells[at].drop_duplicates().isin(wanted).sum()) for at in cells}
    if not any(counts.values()):
        raise InputError(
            f"{origin}: none of its columns has the network's genes, such as "
            f"{listing(sorted(genes), 3)}. Add a column that spells them so."
        )
    return max(counts, key=counts.__getitem__)


def _are_names(cells: pd.Series, genes: int) -> bool:
    """Tell symbols and ids from categories, descriptions and percentages."""
    distinct = cells[cells != ""].drop_duplicates()
    is_other = distinct.str.contains(r"\s|^\d*[.,]\d+$")
    return _MOST_GENES_A_NAME * len(distinct) >= genes and 2 * is_other.sum() < len(distinct)
