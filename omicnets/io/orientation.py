"""Whether a table has its features in rows or in columns."""

import re
from collections.abc import Sequence

from omicnets.errors import InputError, listing
from omicnets.io.matrix import Axis, Reading
from omicnets.io.sheets import best_key
from omicnets.names import pair_samples, with_near_matches

_SAMPLE = re.compile(
    r".*(TCGA|TARGET|GTEX|CPTAC)[-._]\w+[-._].*|.*[ACGT]{12,}.*|(GSM|[SED]R[RXS]|SAM[NE]A?)\d+.*"
    r"|ACH[-.]\d{6}|(?i:sample|cell|patient|subject|donor)[-_. ]?\d.*"
)
_FEATURE_ID = (
    r"ENS[A-Z]*[GTP]\d{11}.*|(FBgn|WBGene|cg|ILMN_|HMDB|CHEBI:|[NX]M_|BSU|AT\dG)\d{5,}.*|\d+_.*at"
    r"|Y[A-P][LR]\d{3}[WC]|A_\d\d_P\d+|[OPQ]\d[A-Z][A-Z\d]{2}\d|.+ \(\d+\)"
    r"|(hsa|mmu)-(?i:mir|let)-.+"
)
# Large families and well-studied genes, which make up about a quarter of any list of symbols.
_GENE_FAMILIES = (
    "abc[a-g] acsl acta adam(ts)? akt aldh ankrd anxa apo[a-l] arhg(ap|ef) atf atg atp bcl bmp "
    "brca "
    "c\\d+orf cacna casp ccdc ccl ccn[a-e] cd cdc cdh cdk cdkn chd cldn col cox cxc[lr] cyp ddx "
    "dnaj[abc] dnmt dusp e2f eef eif erbb fam fbxo fgfr? fox[a-s] gata gpr hdac hes hist hmg[abn] "
    "hox[a-d] hsp[ab]? ifit? igf il irf itg[ab] jak kcn[a-v] kdm kif klf krt linc loc lrrc mapk? "
    "mcm mdm med mki mmp mrp[ls] mt- myh myo ndufa? nfkb notch nr nup pax pcdh[abg]? pde pik pou "
    "ppp prdm psm[a-e] ptpn rab rbm rnf rp[ls] runx s100a serpin[a-h] slc smad snord sox stat tbx "
    "tcf tgfb tlr tmem tnf(rsf|sf)? tp trim tub[ab] ube usp wdr wnt zbtb zfp znf"
)
_GENES = "actb alb apc apoe atm braf egfr fos gapdh jun kit kras met mtor myc nanog pten vim xist"
_FEATURE = re.compile(
    f"{_FEATURE_ID}|(?i:({'|'.join(_GENE_FAMILIES.split())})\\d+[a-z]*\\d*"
    f"|{'|'.join(_GENES.split())}|mt-[a-z]+\\d?|hla-\\w+)"
)
_NAMES_JUDGED, _SHARE_OF_GENES = 500, 0.04


def by_sheet(
    origin: str, across: Sequence[str], down: Sequence[str], reading: Reading, *, is_whole: bool
) -> Axis | None:
    """Put the samples on the axis whose names the sheet or the roots have.

    `across` are the columns' titles, and `down` the names of the rows: of all, if it `is_whole`.
    """
    if not reading.sheets:
        if pair_samples(reading.roots, across):
            return "rows"
        return "columns" if pair_samples(reading.roots, down) else None
    sheet = reading.sheets[0]
    (_, in_columns), (_, in_rows) = best_key(sheet, across), best_key(sheet, down)
    # With numbers for names, both axes can match: the samples' axis matches best overall.
    fit_columns = in_columns / (len(across) + len(sheet) - in_columns)
    fit_rows = in_rows / (len(down) + (len(sheet) - in_rows) * is_whole)
    if in_rows and fit_rows == fit_columns:
        raise InputError(
            f"{origin}: both its rows and its columns match {sheet.origin}. "
            "Say where the genes are with --features-in rows or --features-in columns."
        )
    return None if fit_rows == fit_columns else "rows" if fit_columns > fit_rows else "columns"


def unmatched(origin: str, across: Sequence[str], down: Sequence[str], reading: Reading) -> str:
    """Describe a table that has none of the samples that it should."""
    if not reading.sheets:
        unknown = with_near_matches(reading.roots, [*down, *across])
        return f"--root: {origin} has no cell {unknown}. Correct the name."
    sheet = reading.sheets[0]
    return (
        f"{sheet.origin}: the names in its first column "
        f"({listing(sheet.text(0, allow_blank=True), 3)}) match neither the rows of {origin} "
        f"({listing(down, 3)}) nor its columns ({listing(across, 3)}). "
        "Put the samples' names in the first column."
    )


def by_names(across: Sequence[str], down: Sequence[str]) -> Axis | None:
    """Recognise barcodes and accessions as samples, and symbols and ids as features."""
    if are_samples(across) != are_samples(down):
        return "rows" if are_samples(across) else "columns"
    if _are_features(across) != _are_features(down):
        return "rows" if _are_features(down) else "columns"
    return None


def are_samples(names: Sequence[str]) -> bool:
    """Tell whether most names are cell barcodes, or accessions of samples."""
    names = names[:: len(names) // _NAMES_JUDGED + 1]
    return 2 * sum(bool(_SAMPLE.fullmatch(name)) for name in names) > len(names)


def _are_features(names: Sequence[str]) -> bool:
    names = names[:: len(names) // _NAMES_JUDGED + 1]
    genes = [name for name in names if _FEATURE.fullmatch(name)]
    # Samples are numbered as one family is, as CD1 to CD9 for Crohn's disease. Ids have one stem.
    stems = {re.sub(r"\d.*", "", name) for name in genes}
    is_varied = len(stems) > 1 or bool(genes and re.fullmatch(_FEATURE_ID, genes[0]))
    return is_varied and len(genes) >= _SHARE_OF_GENES * len(names)
