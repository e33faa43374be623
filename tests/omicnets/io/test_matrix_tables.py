"""The matrices that the field's tools write, each built around the same small block of numbers."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from omicnets import InputError, load_time_course, read_matrix
from omicnets.io import body
from omicnets.io.matrices import load_matrix
from omicnets.io.matrix import Reading
from omicnets.io.roles import assigning

GENES, SAMPLES = ["Sox2", "Gata6", "Pax6", "Klf4", "Max"], ["a1", "a2", "b1", "b2", "c1"]
ENSEMBL = [f"ENSMUSG0000007463{n}.{n + 1}" for n in range(5)]
ENTREZ = [20674, 14465, 18508, 16600, 17187]
COUNTS = pd.DataFrame(np.random.default_rng(0).integers(2, 900, (5, 5)), GENES, SAMPLES)


def table(before, after=None, values=COUNTS, above="", below="", sep="\t", **options):
    sides = [pd.DataFrame(columns or {}, GENES) for columns in (before, after)]
    whole = pd.concat([sides[0], values, sides[1]], axis=1)
    return above + whole.to_csv(sep=sep, index=False, **options) + below


def tallies(*names):
    return "".join(name + "\t90000" * 5 + "\n" for name in names)


def read(tmp_path, text, column=None, **options):
    (path := tmp_path / "matrix.txt").write_text(text)
    with assigning(column):
        found = load_matrix(path, "expression", Reading(**options))
    return pd.DataFrame(found.values.T, found.columns, found.rows)


PLACES = {"Chr": "chr3;chr3", "Start": range(5), "End": range(5), "Strand": "+", "Length": ENTREZ}
AS_WRITTEN = {
    "featureCounts": table({"Geneid": GENES, **PLACES}, above='# Program:featureCounts "-a" "x"\n'),
    "HTSeq": table({"gene": GENES}, below=tallies("__no_feature", "__ambiguous")),
    "STAR, joined": table({"gene": GENES}).replace("\n", "\n" + tallies("N_unmapped"), 1),
    "nf-core": table({"gene_id": ENSEMBL, "gene_name": GENES}),
    "cBioPortal": table({"Hugo_Symbol": GENES, "Entrez_Gene_Id": ENTREZ}),
    "Xena": table({"sample": GENES}),
    "GCT": table({"Name": GENES, "Description": "na"}, above="#1.2\n5\t5\n"),
    "GTEx": table({"Name": ENSEMBL, "Description": GENES}, above="#1.2\n5\t5\n"),
    "GCT 1.3": table({"id": GENES, "plex": range(5)}, above="#1.3\n5\t5\t1\t0\n"),
    "GEO": table(
        {"ID_REF": GENES},
        above='!Series_title\t"A 5" dish"\n!Sample_title\t"x"\t"y"\t"z"\t"v"\t"w"\n\n'
        "!series_matrix_table_begin\n",
        below="!series_matrix_table_end\n",
        quoting=2,
    ),
    "Metabolomics Workbench": table(
        {"Samples": GENES},
        above="#METABOLOMICS WORKBENCH x\nVERSION\t1\nMS_METABOLITE_DATA_START\n",
        below="MS_METABOLITE_DATA_END\n#METABOLITES\nSox2\t12\n",
    ),
    "R's write.table": COUNTS.to_csv(sep=" ", index_label=False, quoting=2),
    "a total": table({"gene": GENES}, {"Total": COUNTS.sum(axis=1)}, below=tallies("Total\t9")),
    "an unnamed sum": table({"gene": GENES}, below="\t".join(map(str, ["all", *COUNTS.sum()]))),
    "statistics": table({"gene": GENES}, {"baseMean": 7.5, "padj": 0.25, "Notes": "a kinase"}),
    "labels": table({"gene": GENES}).replace("\n", "\nLabel\t0\t0\t1\t1\t1\n", 1),
    "units": table({"gene": GENES}).replace("\n", "\n" + "\t-" * 5 + "\n", 1),
    "names last": table({}, {"": GENES}),
    "samples in rows": COUNTS.T.assign(batch=[1, 1, 2, 2, 2]).to_csv(index_label="Sample"),
    "long": COUNTS.T.stack().rename_axis(["sample", "gene"]).rename("value").to_csv(),
}


@pytest.mark.parametrize("tool", AS_WRITTEN)
def test_only_the_measurements_are_read(tmp_path, tool):
    pd.testing.assert_frame_equal(read(tmp_path, AS_WRITTEN[tool]), COUNTS, check_dtype=False)


@pytest.mark.parametrize("tool", AS_WRITTEN)
def test_a_long_file_reads_the_same_in_blocks(tmp_path, monkeypatch, tool):
    monkeypatch.setattr(body, "_CHARACTERS_A_BLOCK", 110)
    monkeypatch.setattr(body, "_CHARACTERS_A_COLUMN", 1)
    pd.testing.assert_frame_equal(read(tmp_path, AS_WRITTEN[tool]), COUNTS, check_dtype=False)


def test_what_is_set_aside_is_said_in_one_line(tmp_path, capsys):
    read(tmp_path, table({"Geneid": GENES, **PLACES}, below="Total\t\t\t\t\t" + tallies("")))
    (line,) = capsys.readouterr().err.splitlines()
    assert all(f"'{name}'" in line for name in [*PLACES, "Total"])


def test_a_frame_has_the_roles_of_its_file():
    frame = COUNTS.assign(Entrez_Gene_Id=ENTREZ, Length=ENTREZ)
    found = load_matrix(frame.rename_axis("Hugo_Symbol"), "expression")
    assert (found.rows, found.columns) == (SAMPLES, GENES)


def test_maxquant_gives_its_lfq_columns_with_zeros_as_gaps(tmp_path):
    levels = COUNTS.mask(COUNTS < 200, 0)
    others = (COUNTS + 1).add_prefix("Intensity ").join(COUNTS.add_prefix("Peptides "))
    text = table(
        {"Protein IDs": [f"P1234{n};Q1" for n in range(5)], "Gene names": GENES, "Intensity": 9},
        {"Reverse": ["", "", "", "", "+"], "id": range(5)},
        values=others.join(levels.add_prefix("LFQ intensity ")),
    )
    found = read(tmp_path, text)
    assert list(found.index) == GENES[:4]
    np.testing.assert_array_equal(found, levels.replace(0, np.nan)[:4])


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        (
            "Name\tLength\tEffectiveLength\tTPM\tNumReads\nA\t9\t7\t1.5\t30\nB\t9\t7\t2\t40\n",
            [30, 40],
        ),
        ("gene_id\tlength\texpected_count\tTPM\tFPKM\nA\t9\t30\t1\t2\nB\t9\t40\t3\t4\n", [30, 40]),
        ("A\t30\nB\t40\n__no_feature\t99\n", [30, 40]),
        ("N_unmapped\t9\t9\t9\nN_noFeature\t9\t99\t9\nA\t31\t1\t30\nB\t42\t2\t40\n", [30, 40]),
        ("N_unmapped\t9\t9\t9\nN_noFeature\t9\t99\t9\nA\t31\t16\t15\nB\t42\t20\t22\n", [31, 42]),
    ],
    ids=["Salmon", "RSEM", "HTSeq", "STAR, reverse", "STAR, unstranded"],
)
def test_the_file_of_one_sample_gives_its_counts(tmp_path, text, counts):
    assert read(tmp_path, text).squeeze(axis=1).to_dict() == dict(zip("AB", counts, strict=True))


def test_with_no_header_every_row_is_kept(tmp_path):
    found = read(tmp_path, COUNTS.to_csv(header=False))
    assert list(found.index) == GENES
    np.testing.assert_array_equal(found, COUNTS)


@pytest.mark.parametrize(
    ("samples", "features"),
    [
        ([f"TCGA-A1-A0S{n}-01" for n in range(5)], list("vwxyz")),
        ([f"AAACCTGAGCGATAG{base}-1" for base in "ACGTN"], list("vwxyz")),
        (list("vwxyz"), GENES),
        (list("vwxyz"), ENSEMBL),
    ],
)
def test_names_tell_the_orientation(tmp_path, samples, features):
    frame = pd.DataFrame(COUNTS.to_numpy(), features, samples)
    for given in (frame, frame.T):
        pd.testing.assert_frame_equal(read(tmp_path, given.to_csv()), frame, check_dtype=False)


def test_where_names_do_not_tell_features_are_rows_and_are_named(tmp_path, capsys):
    text = COUNTS.set_axis(list("vwxyz")).to_csv()
    assert list(read(tmp_path, text).columns) == SAMPLES
    assert "the rows (v, w, x) for the features" in capsys.readouterr().err
    assert list(read(tmp_path, text, features_in="columns").index) == SAMPLES


def test_a_column_in_doubt_stops_until_its_role_is_given(tmp_path):
    text = table({"gene": GENES}, {"Oddity": ENTREZ}, values=COUNTS / 64)
    with pytest.raises(InputError, match="--column 'annotation=Oddity'"):
        read(tmp_path, text)
    assert list(read(tmp_path, text, "annotation=oddity")) == SAMPLES
    assert list(read(tmp_path, text, {"sample": "Oddity"})) == [*SAMPLES, "Oddity"]
    assert list(read(tmp_path, text, "sample=a*")) == SAMPLES[:2]
    with pytest.raises(InputError, match="annotation=Odd: no table has such a column"):
        read(tmp_path, text, ["annotation=Oddity", "annotation=Odd"])


def test_a_sheet_knows_its_samples_through_what_tools_add_to_their_names(tmp_path):
    sheet = pd.DataFrame({"sample": SAMPLES, "time": range(5)})
    bams = COUNTS.rename(columns="bam/{}.sorted.bam".format)
    (path := tmp_path / "counts.txt").write_text(table({"Geneid": GENES, **PLACES}, values=bams))
    found, plain = (load_time_course(data, obs=sheet) for data in (path, COUNTS))
    np.testing.assert_array_equal(found.values, plain.values)


def test_lists_may_use_symbols_or_either_id(tmp_path):
    ids = {"gene_id": ENSEMBL, "symbol": GENES, "entrez": ENTREZ}
    (path := tmp_path / "counts.txt").write_text(table(ids))
    sheet = pd.DataFrame({"sample": SAMPLES, "time": range(5)})
    listed = ["ENSMUSG00000074630", "14465", "PAX6"]
    assert set(load_time_course(path, obs=sheet, genes=listed).genes) == set(GENES[:3])


def test_repeated_names_are_merged_only_when_asked(tmp_path):
    text = "gene,a,b\nX,1,NA\nY,5,6\nX,3,4\n"
    (tmp_path / "repeats.csv").write_text(text)
    with pytest.raises(InputError, match="repeated: X"):
        read_matrix(tmp_path / "repeats.csv")
    assert read(tmp_path, text, merge_repeats="sum").loc["X"].tolist() == [4, 4]
    assert read(tmp_path, text, merge_repeats="mean").loc["X"].tolist() == [2, 4]


def test_a_value_below_detection_is_half_of_its_limit(tmp_path):
    found = read(tmp_path, "name,a,b,c,d\nX,<LOD,n.d.,4,8\nY,<0.5,NA,3,>10\n")
    np.testing.assert_array_equal(found, [[2, 2, 4, 8], [0.25, np.nan, 3, 10]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("gene;a;b\nX;2.298;738\nY;15;1.004\n", "line 2.*decimals or thousands"),
        ('gene\ta\tb\nX\t1\t2\n"Y\t3\t4\nZ\t5\t6\nW"\t7\t8\n', "line 3: a quote is opened"),
        ("gene,a,b\nX,1,2\nY,3,4\nZ,5", "line 4: 2 cells.*cut short"),
        ("gene,a,b\nX,1,2\nY,3,oops\nZ,5,6\n", "line 3, column 'b': 'oops'"),
    ],
)
def test_no_row_is_lost_or_misread_in_silence(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, text)


def test_thousands_are_read_where_the_file_proves_them(tmp_path):
    found = read(tmp_path, "gene;a;b\nX;2.298;738\nY;1.015,5;4\n")
    np.testing.assert_array_equal(found, [[2298, 738], [1015.5, 4]])
    assert read(tmp_path, "gene;a;b\nX;2\xa0298,5;7\nY;1\xa0015;4\n")["a"].tolist() == [
        2298.5,
        1015,
    ]


def test_a_workbook_gives_its_visible_table_wherever_that_starts(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "book.xlsx") as book:
        (COUNTS + 1).to_excel(book, sheet_name="old")
        pd.DataFrame(["Counts from March"]).to_excel(book, sheet_name="cover", index=False)
        COUNTS.to_excel(book, sheet_name="data", startrow=4, startcol=2)
        book.book["old"].sheet_state, book.book.active = "hidden", 1
        book.book["data"]["XFD1048576"].font = openpyxl.styles.Font(bold=True)
    pd.testing.assert_frame_equal(read_matrix(path), COUNTS, check_dtype=False)


SHEET = pd.DataFrame({"sample": SAMPLES, "time": range(5)})
LEVELS = COUNTS / 64


def measures(**formats):
    """Give each format its columns, of which only those of `wanted` hold the counts."""
    parts = [
        (COUNTS if key == "wanted" else COUNTS * 3 + 0.5).rename(columns=form.format)
        for key, form in formats.items()
    ]
    return pd.concat(parts, axis=1)


@pytest.mark.parametrize("first", ["RHO", "BID", "TIMELESS", "Citric acid", "GeneC"])
def test_a_first_feature_that_is_spelled_like_a_title_is_kept(tmp_path, first):
    found = read(tmp_path, LEVELS.rename(index={"Sox2": first}).to_csv(header=False))
    assert list(found.index) == [first, *GENES[1:]]


@pytest.mark.parametrize("title", ["Geneid", "gene", "whatever"])
def test_a_sorted_or_filtered_frame_is_named_by_its_column(title):
    frame = COUNTS.reset_index(names=title).sort_values("a1").drop(index=2)
    assert load_matrix(frame, "expression").columns == list(frame[title])


def test_an_index_of_entrez_ids_names_the_rows():
    frame = COUNTS.set_axis(ENTREZ)
    frame.insert(0, "description", GENES)
    assert load_matrix(frame, "expression").columns == list(map(str, ENTREZ))


@pytest.mark.parametrize(
    ("title", "values"),
    [*((title, LEVELS) for title in ["run", "Protein", "Cells", "uri"]), ("run", COUNTS)],
)
def test_a_feature_may_be_called_as_ids_are(tmp_path, title, values):
    frame = values.T.rename(columns={"Sox2": title})
    frame.insert(0, "time", range(5))
    for index in (True, False):
        frame.to_csv(tmp_path / "course.csv", index=index)
        assert title in load_time_course(tmp_path / "course.csv").genes
    assert title in load_time_course(frame.reset_index(drop=True)).genes


def test_the_numbers_of_runs_and_samples_are_no_features():
    frame = COUNTS.T.assign(time=range(5), run=[1, 1, 2, 2, 3]).set_axis([1.1, 1.2, 2.1, 2.2, 3.1])
    assert set(load_time_course(frame.reset_index(names="sample")).genes) == set(GENES)


SEVERAL_MEASURES = {
    "MaxQuant": measures(a="Intensity {}", b="iBAQ {}", wanted="LFQ intensity {}"),
    "FragPipe": measures(a="{} Spectral Count", b="{} Intensity", wanted="{} MaxLFQ Intensity"),
    "TPM": measures(wanted="{}_count", a="{}_TPM"),
    "tximport": measures(a="abundance.{}", wanted="counts.{}", b="length.{}"),
    "raw": measures(a="{}_norm_counts", wanted="{}_raw_counts"),
    "raw first": measures(a="norm.{}", wanted="raw.{}"),
    "bare": measures(wanted="{}", a="{}_normalized", b="{}_TPM"),
}


@pytest.mark.parametrize("tool", SEVERAL_MEASURES)
def test_one_of_several_measures_is_read_with_or_without_a_sheet(tmp_path, tool):
    text = table({"gene": GENES}, values=SEVERAL_MEASURES[tool])
    np.testing.assert_array_equal(read(tmp_path, text), COUNTS)
    found, plain = (load_time_course(data, obs=SHEET) for data in (tmp_path / "matrix.txt", COUNTS))
    np.testing.assert_array_equal(found.values, plain.values)


def test_a_sheet_may_name_the_measure_that_it_wants():
    sheet = SHEET.assign(sample=SHEET["sample"] + "_TPM")
    found = load_time_course(SEVERAL_MEASURES["TPM"], obs=sheet)
    assert set(found.samples) == set(sheet["sample"])


@pytest.mark.parametrize(
    "titles",
    [
        "Pvalb_1 Pvalb_2 Sst_1 Sst_2 Vip_1",
        "REH SEM NALM6 RS411 KOPN8",
        "Median_nerve_1 Median_nerve_2 Ulnar_nerve_1 Ulnar_nerve_2 Skin_1",
        "RT cold GC heat PBS",
        "Intensity_high_1 Intensity_high_2 Intensity_low_1 Rest_1 Rest_2",
        "Intensity_high_1 Intensity_high_2 Intensity_low_1 Intensity_low_2 Rest",
        "Norm_1 Norm_2 Norm_3 Tumor_1 Tumor_2",
        "A B F T Z",
    ],
)
def test_samples_may_be_called_as_statistics_and_measures_are(tmp_path, titles):
    frame = COUNTS.mask(COUNTS < 40, 0).set_axis(titles.split(), axis=1)
    found = read(tmp_path, table({"gene": GENES}, values=frame))
    pd.testing.assert_frame_equal(found, frame, check_dtype=False)


T = [-3.5, 2.25, 8.5, -0.25, 1.5]
STATISTICS = {
    "limma": {"logFC": 1.5, "AveExpr": 7.5, "t": T, "P.Value": 0.1, "adj.P.Val": 0.2, "B": T},
    "edgeR": {"logFC": 1.5, "logCPM": 7.5, "F": np.abs(T), "PValue": 0.1, "FDR": 0.2},
    "spread": {"SD": LEVELS.std(axis=1), "SEM": LEVELS.sem(axis=1), "GC": [0.4, 0.5] * 2 + [0.6]},
    "means": {"mean_a": LEVELS[["a1", "a2"]].mean(axis=1), "pval_BvsA": 0.5},
}


@pytest.mark.parametrize("tool", STATISTICS)
def test_statistics_beside_the_samples_are_set_aside(tmp_path, tool):
    assert list(read(tmp_path, table({"gene": GENES}, STATISTICS[tool], LEVELS))) == SAMPLES


def test_what_is_called_an_average_and_is_none_is_asked_about(tmp_path):
    text = table({"gene": GENES}, {"Median_nerve": LEVELS["a1"].to_numpy()[::-1] + 1}, LEVELS)
    with pytest.raises(InputError, match="--column 'sample=Median_nerve'"):
        read(tmp_path, text)
    assert list(read(tmp_path, text, "sample=Median_nerve")) == [*SAMPLES, "Median_nerve"]


@pytest.mark.parametrize(
    ("wanted", "others"),
    [
        (
            "Intensity L a,Intensity H a,Intensity L b,Intensity H b",
            "Intensity,Intensity L,Intensity H,Intensity a,Intensity b,Ratio H/L a,Ratio H/L b",
        ),
        ("Intensity L,Intensity M,Intensity H", "Intensity,Ratio H/L,Ratio H/L count,Score"),
        ("Intensity A,Intensity B,Intensity H,Intensity L", "Intensity,Peptides A,Peptides H"),
        ("Intensity H_1,Intensity L_1,Intensity C_1", "Intensity"),
        (
            "Reporter intensity 1,Reporter intensity 2",
            "Reporter intensity count 1,Reporter intensity count 2,Intensity",
        ),
        (
            "Reporter intensity corrected 1 1,Reporter intensity corrected 2 1",
            "Reporter intensity corrected 1,Reporter intensity corrected 2,Reporter intensity 1 1",
        ),
        ("a1,a2,b1", "Sequence coverage [%],Unique + razor sequence coverage [%]"),
        ("a1,a2,b1", "N: Peptides,N: Difference a1_b1"),
    ],
    ids=["SILAC", "one SILAC", "H and L", "H_1", "TMT", "TMT sets", "Perseus", "Perseus's types"],
)
def test_the_variants_of_maxquant_and_perseus(tmp_path, wanted, others):
    values = pd.DataFrame(dict.fromkeys(f"{others},{wanted}".split(","), COUNTS["a1"]))
    names = {"T: Protein IDs": [f"P1234{n}" for n in range(5)], "T: Gene names": GENES}
    found = read(
        tmp_path, table({}, names, values) if "N: " in others else table(names, {}, values)
    )
    assert (list(found.index), list(found)) == (GENES, wanted.split(","))


def test_perseus_declares_its_annotations(tmp_path):
    text = table({}, {"Difference 1": ENTREZ, "Gene names": GENES})
    assert list(read(tmp_path, text.replace("\n", "\n#!{Type}E\tE\tE\tE\tE\tN\tT\n", 1))) == SAMPLES


def test_a_sheet_of_silac_experiments_gets_their_ratios():
    frame = measures(
        a="Ratio H/L {}", wanted="Ratio H/L normalized {}", b="Intensity L {}", c="Intensity H {}"
    )
    found, plain = (load_time_course(data, obs=SHEET) for data in (frame, COUNTS))
    np.testing.assert_array_equal(found.values, plain.values)


@pytest.mark.parametrize("sep", [",", "\t"])
def test_a_lipid_keeps_its_semicolon(tmp_path, sep):
    lipids = ["Cer 34:1;O2", "Cer 34:1;O3", "SM 18:1;2O/16:0", "PC 34:1", "ST 27:1;O"]
    found = read(tmp_path, table({"Metabolite name": lipids, "id": range(5)}, sep=sep))
    assert list(found.index) == lipids


def test_a_first_row_of_remarks_is_a_feature(tmp_path):
    text = "name,a,b,c\nX,{0},{0},8\nY,1,2,3\nZ,4,5,6\n"
    assert read(tmp_path, text.format("not det.")).loc["X"].tolist() == [4, 4, 8]
    assert read(tmp_path, text.format("BLQ")).loc["X"].tolist() == [4, 4, 8]
    with pytest.raises(InputError, match="line 2, column 'a': 'failed'"):
        read(tmp_path, text.format("failed"))


def test_a_row_of_calls_is_no_total(tmp_path):
    text = "gene,a,b,c\nV,1,0,0\nW,0,1,0\nX,0,0,0\nY,0,0,0\nZ,1,1,0\n"
    assert list(read(tmp_path, text).index) == list("VWXYZ")


def test_between_commas_a_point_is_the_decimal_mark(tmp_path):
    found = read(tmp_path, "gene,a,b\nX,1.125,2.250\nY,12,3.500\n")
    np.testing.assert_array_equal(found, [[1.125, 2.25], [12, 3.5]])


def test_cbioportals_download_has_a_row_for_each_sample(tmp_path):
    text = "STUDY_ID\tSAMPLE_ID\tX\tY\nbrca\tp1\t1.5\tNP\nbrca\tp2\t2\tNP\nbrca\tp3\tNP\t4\n"
    found = read(tmp_path, text)
    assert (list(found.index), list(found)) == (["X", "Y"], ["p1", "p2", "p3"])
    np.testing.assert_array_equal(found, [[1.5, 2, np.nan], [np.nan, np.nan, 4]])


@pytest.mark.parametrize(
    "form", ["{}.genes.results", "star/{}/Aligned.sortedByCoord.out.bam", "{}/quant.sf"]
)
def test_a_sheet_knows_its_samples_by_their_files(form):
    found = load_time_course(COUNTS.rename(columns=form.format), obs=SHEET)
    assert list(found.samples) == list(map(form.format, SAMPLES))


def test_a_sample_of_the_sheet_never_names_the_features(tmp_path):
    LEVELS.to_csv(tmp_path / "bare.csv", index=False)
    with pytest.raises(InputError, match="no column of names"):
        load_time_course(tmp_path / "bare.csv", obs=SHEET)
