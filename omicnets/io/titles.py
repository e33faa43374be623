"""The titles that the field's tools give to columns and rows, by the role that each tells.

A title is compared in lower case, and without spaces or punctuation: `adj.P.Val` is `adjpval`.
Each entry is a list of patterns, with the one to prefer first.
"""

import re
from collections.abc import Sequence
from functools import cache

_END = "(gene|protein|node|vertex|symbol|id|name|interactor|item|itemid|var|feature|drug)"
_ENDS = (
    "{end}genesymbol officialsymbolinteractor{side} preferredname{side} {end} "
    f"{_END}({{number}}|{{side}})(name|symbol)? {{end}}(gene|node|name|id|symbol|values)+ "
    "(gene|protein)?(symbol|name)({number}|{side}) "
    "(ensembl|entrez|uniprot|gene|protein)(gene)?(id)?({number}|{side})"
)

_TITLES = {
    # What names a feature
    "symbol": "(hugo|hgnc|mgi|gene|approved|official)symbols? (external|pg|pr)?gene(short)?names? "
    "prgenesymbol symbols? (pg)?genes? featurename varnames metaboliteidentification "
    "(metabolite|compound)s?(name)? biochemical(name)? refmetname",
    "id": "ensembl(gene)?(id)?(version)? geneids? "
    "(feature|tracking|target|test|probe|probeset)ids? "
    "idref ids? names? nodes? features? probes? (majority)?proteinids? (pg)?proteingroups? "
    "proteins? (protein)?accessions? uniprot(ids?)? transcript(ids?)? locustag orf "
    "(hybridization|compositeelement)ref entitystableid databaseidentifier "
    "(prgene|locus|ncbigene|ncbi|hgnc)id entrez(gene)?(id)? rownames",
    "sample id": "(sample|cell|barcode|patient|subject|run|obs)s?(ids?|names?|no|barcodes?)?",
    "no title": " x unnamed0 index",
    # What describes a feature
    "annotation": "(gene|protein|firstprotein|entrezgene)?(description|title)s? annotations? "
    "chr(om)?(osome)?(name)? seqnames (gene|tx)?(start|end)(position)? strand width locus "
    "cytoband maplocation (gene|exon|tx|transcript|protein|sequence|eff|effective)?lengths? "
    "(gene|transcript)(bio)?type biotype gccontent percentgc coverage gweight gorder "
    "(razor)?(unique)?peptides n(proteotypic)?sequences molweightkda mw(kda)? "
    "(chemical|molecular)?formula smiles inchi(key)? masstocharge (row|average)?mz "
    "(row|average)?retention(time|index)(min)? rtmin mzmed rtmed rowid exactmass charge "
    "chemicalshift multiplicity fragmentation modifications taxid species organism(id.*)? "
    "database(version)? reliability uri searchengine(score)? smallmoleculeabundance.* "
    "(kegg|hmdb|chebi|pubchem|chemspider)(c?id)? compid (super|sub)pathway "
    "(n|num)?(references?|resources|sources|pmids?|pubmed(ids?)?) curationeffort year "
    ".*interactor[ab] .*interactionid .*(internal|external|string)id suid selected "
    "idx number (mod)?peptideids evidenceids msmsids .*sequencecoverage.*",
    "proteomics": "(majority)?proteinids? (pg)?proteingroups? (razor)?(unique)?peptides.* "
    "intensity reverse (potential)?contaminant",
    "description": "description",
    "unit": "units?",
    "flag": "reverse (potential)?contaminant onlyidentifiedbysite decoy",
    # Among a matrix's features, and among its samples, where no gene can be meant
    "summary": "(grand|col|column|row)?(totals?|sums?) (total|mapped)(counts|reads) "
    "lib(rary)?size mean average median n(unmapped|multimapping|nofeature|ambiguous) nofeature "
    "ambiguous toolowaqual notaligned alignmentnotunique",
    "statistic": "min(imum)? max(imum)? avg std(dev|ev)? var(iance)? stat score rank intensity "
    "ibaq msmscount",
    "expression level": "(row|base)means?[ab]? aveexpr logcpm lfcse pct[12]",
    # And what a sample may be called as well
    "statistic or sample": "sd sem cv gc mass rt",
    "test or sample": "t b f z lr",
    "average": "(mean|average|avg|median|stdev).+ .+(mean|average|avg|median|stdev)",
    # What describes a sample
    "design": "times? timepoints? days? hours? conditions? labels? groups? class(es)? factors? "
    "phenotype diagnosis batch(es)? replicates? (bio|tech)rep donor sex gender age plate well "
    "lane tissue "
    "stage phase celltype (seurat)?clusters? leiden louvain origident (dpt)?pseudotime "
    "n(count|feature)rna n(counts|genes|umi) (percent|pctcounts)(mt|mito) sizefactor "
    "(umap|tsne)[123] (injection|run)order studyid",
    "arm": "genotype treatment (cell)?line strain drug compound agent stim(ulus|ulation) diet "
    "perturbation knock(out|down) mutation infection disease(state|status)? dose groups?",
    "condition": "conditions?",
    "given to some": "treatments? drug compound agent stim(ulus|ulation) perturbation infection "
    "knock(out|down) mutation",
    "not an arm": "times? timepoints? days? hours? duration date batch(es)? rep(licates?)? donor "
    "sex gender age plate well lane read clusters? celltype protocol",
    "pseudotime": ".*pseudotime.* dpt latenttime ptime",
    "not a branch": ".*weights?.* .*prob(abilit(y|ies))?s?[0-9]* .*clusters?.* state partition "
    "entropy (pc|dc|dim|component)[0-9]+",
    "from a pseudotime": "bin(s|ned)? rank(s|ed)? quantile decile group order scaled "
    "norm(ali[sz]ed)?",
    "branch label": "(branch|lineage|path|segment|trajectory|fate)(id|label|name|number)?",
    # Edges
    "source": _ENDS.format(end="source", side="a", number=1)
    + " (regulator|regulatory|tf|from)s?(gene|node|name|id|symbol|values)* transcriptionfactor "
    "baits? parent upstream ligand motifaltid",
    "target": _ENDS.format(end="target", side="b", number=2)
    + " (target|regulated|to|tg)s?(gene|node|name|id|symbol|values)* preys? child downstream "
    "receptor sequencename",
    "score": "score probability importance prob combined(score|confidences) "
    "(edge|interaction|confidence)(score|probability) posterior(probability)? pip confidence "
    "likelihood mi(values)? mutualinformation strength similarity",
    "weight": "weight edgeweight weights coef(mean|ficient)? mor (partial)?cor(r|relation)? "
    "pcor pcc pearson spearman rho beta",
    "probability": "probability (prior)?prob(ability)?",
    "own strength": "score probability weight edgeweight importance",
    "sign": "sign type regulation mor betasignsum effect mode(ofregulation)? "
    "interaction(type)? relation function direction",
    "is edge": "(is|has)?(an?)?(edge|interaction|link)(exists|present)? interacts exists present "
    "(is)?(connected|interacting)",
    "about an edge": "(is)?(un)?directed consensusdirection (is)?reversible",
    "biogrid": ".*biogrid.* officialsymbolinteractor[ab] experimentalsystem",
    "stimulation": "consensusstimulation isstimulation",
    "inhibition": "consensusinhibition isinhibition",
    "rank": "rank(ing)?",
    # Differential expression
    "adjusted p": "padj(ust|usted)? adj(usted)?p(val|value)?s? p(val|value)s?adj(usted)? "
    "fdr(bh|pvalue|qval)? q(val|value)s? svalue",
    "p-value": "p(val|value)s? p (neg|minus|n|m)?log(10)?p",
    "own weight": "weight",
    "change": "(avg)?log2?(fc|foldchanges?|ratio) lfc l2fc avgdiff",
    "fold change": "fc foldchanges?",
    "test statistic": "stat teststat t z(score)? scores",
    "direction": "sign direction(ofchange)? regulat(ion|ed) up(or)?down",
    "comparison": "cluster group contrast comparison celltype",
    "is listed": "istf",
    # Drugs
    "gene": "gene gene(name|symbol)s? (hugo)?symbol target(gene|symbol)?s? geneclaimname",
    "drug": "drug drugnames? pertiname compound(name)? drugclaimprimaryname drugclaimname drugs "
    "drug(bank)?ids?",
    "action": "(drug)?actions? actiontypes? interactiontypes? (mode|mechanism)ofaction "
    "(interaction)?direction(ality)? sign effect type",
    # Orthologues, where each gene has a row
    "homology class": "dbclasskey homologene(group)?id hid ortho(logy)?group(id)?",
    "organism": "(common)?organism(name)? species (ncbi)?tax(on(omy)?)?id",
}

# Some tools write several measures of each sample, named before or after it. The first of these
# that a table has is read. They are compared as `words`, and a bare name counts as a measure.
_MEASURES = {
    "intensity": "(max )?lfq intensity,pg quantity,reporter intensity corrected,reporter intensity,"
    "abundances normalized,intensity,razor intensity,i ?baq",
    "ratio": "ratio [hm] [lm] normalized,ratio [hm] [lm]",
    "count": "((raw|read|expected|est) ?)?counts?|raw|num ?reads,,"
    "norm(ali[sz]ed)?( ?(read )?counts?)?,tpm,abundance,fpkm,rpkm,cpm,vst,rlog",
    "other": "(unique|total) (max lfq )?intensity,reporter intensity count,i ?baq peptides,"
    "(eff(ective)? )?length,(unique |total )?spectral count,ms ms count,"
    "ratio [hm] [lm] (count|variability|iso count|type)",
}
MEASURES = [(kind, each) for kind, own in _MEASURES.items() for each in own.split(",")]
BARE = MEASURES.index(("count", ""))
_MAY_BE_MEASURE = re.compile(
    "intens|quantity|abundance|baq|ratio|count|raw|reads|norm|[tc]pm|pkm|vst|rlog|length"
)
# And some write a file for each sample.
ONE_SAMPLE = ("numreads", "estcounts", "expectedcount", "fpkm")
STRANDS = ["unstranded", "strandedfirst", "strandedsecond"]

_PUNCTUATION = re.compile(r"[\W_]+")
_PERSEUS_TYPE = re.compile(r"^[CEMNT]: ")
_WORD = re.compile(r"[A-Z]{2,}s?(?![a-z])|[A-Z]?[^\W\d_A-Z]+|[A-Z]|\d+")
_LONGEST_TITLE = 4  # in words
# As RHO, the fly's run, the bacterial proB, ID2 and GeneA.
_LIKE_A_GENE = re.compile(r"[A-Za-z]{1,3}|[a-z]{3}[A-Z]|[A-Za-z]+[-_ ]?\d+|[A-Za-z]+[a-z_ ][A-Z]")
_NO_GENES = ("id", "Id", "ID", "ids", "IDs", "orf", "ORF")
_UNSURE_ROLES = (
    *("no title", "statistic", "expression level", "summary", "proteomics"),
    *("statistic or sample", "test or sample", "average", "unit"),
    *("not an arm", "from a pseudotime", "is edge", "action", "homology class", "organism"),
)
_SURE_ROLES = [role for role in _TITLES if role not in _UNSURE_ROLES]


def plain(title: str) -> str:
    """Reduce a title to its letters and digits, in lower case."""
    return _PUNCTUATION.sub("", _PERSEUS_TYPE.sub("", title).casefold())


def words(title: str) -> list[str]:
    """Split a title at its punctuation, its capitals and its numbers, in lower case."""
    return [word.casefold() for word in _WORD.findall(_PERSEUS_TYPE.sub("", title))]


def mentions(title: str, *roles: str) -> bool:
    """Tell whether a title has a known one among its words, as `padj_KO_vs_WT` has."""
    own, pattern = words(title), _pattern(*roles)
    runs = (own[at : at + n + 1] for at in range(len(own)) for n in range(_LONGEST_TITLE))
    parts = (part for part in map("".join, runs) if len(part) > 1)
    return has_role(title, *roles) or any(map(pattern.fullmatch, parts))


def split_measure(title: str) -> tuple[int, str]:
    """Give the place of a column's measure among the `MEASURES`, and the rest of its title."""
    if not _MAY_BE_MEASURE.search(title.casefold()):
        return BARE, title
    spaced, found = " ".join(words(title)), []
    for at, (_, measure) in enumerate(MEASURES):
        rest, count = re.subn(f"^(?:{measure})(?: |$)| (?:{measure})$", "", spaced, count=1)
        if measure and count:
            found.append((at, rest))
    return min(found, key=lambda pair: len(pair[1]), default=(BARE, title))


def preference(title: str, role: str) -> int | None:
    """Give a title's place among those of a role, or None if it is not one of them."""
    patterns = _TITLES[role].split(" ") if has_role(title, role) else []
    return next((at for at, each in enumerate(patterns) if re.fullmatch(each, plain(title))), None)


def has_role(title: str, *roles: str) -> bool:
    """Tell whether a title is known for any of these roles."""
    return _pattern(*roles).fullmatch(plain(title)) is not None


def is_title(cell: str) -> bool:
    """Tell whether a cell is a known title, other than the likes of TF and Max."""
    return (len(plain(cell)) > 2 or plain(cell) == "id") and has_role(cell, *_SURE_ROLES)


def may_be_gene(cell: str) -> bool:
    """Tell whether a cell is spelled as genes are, so that being a known title proves nothing."""
    return _LIKE_A_GENE.fullmatch(cell) is not None and cell not in _NO_GENES


def is_sure_title(cell: str) -> bool:
    """Tell whether a cell is a known title, and could not as well be a gene."""
    return not may_be_gene(cell) and is_title(cell)


def are_placeholders(titles: Sequence[str]) -> bool:
    """Recognise the titles that R and pandas give to columns that have none, as V1 and V2."""
    stem = re.fullmatch(r"(|V|X|X\.|(?i:col|column|field)[ _]?)([01])", titles[0])
    return stem is not None and all(
        title == f"{stem[1]}{at}" for at, title in enumerate(titles, int(stem[2]))
    )


@cache
def _pattern(*roles: str) -> re.Pattern[str]:
    patterns = " ".join(_TITLES[role] for role in roles)
    return re.compile(patterns.replace(" ", "|").replace("(", "(?:"))  # capturing is slow
