import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.stats import wasserstein_distance

from omicnets.preprocess import blocks
from omicnets.preprocess.doublets import score_doublets
from omicnets.preprocess.dynamic import series_of, summed_distances
from omicnets.preprocess.quality import Rules, count_detections, is_mitochondrial, judge_cells


def test_distances_are_scipys_summed_over_consecutive_times_and_conditions():
    random = np.random.default_rng(0)
    values = random.normal(size=(200, 4)) * (random.random((200, 4)) < [1, 0.3, 0.05, 0])
    values[:, 1:] = abs(values[:, 1:])
    condition, time = random.choice(["a", "b"], 200), random.choice([10.0, 2.0, 0.5], 200)
    expected = [
        sum(
            wasserstein_distance(*(gene[(condition == c) & (time == t)] for t in pair))
            for c in "ab"
            for pair in [(0.5, 2), (2, 10)]
        )
        for gene in values.T
    ]
    series = series_of(condition, time)
    np.testing.assert_allclose(summed_distances(values, series), expected)
    np.testing.assert_allclose(summed_distances(values[:, 1:], series), expected[1:])


def test_mitochondrial_genes_are_told_from_their_nuclear_namesakes():
    yes = ["MT-CO1", "mt-Nd4l", "mt-Cytb", "MT.ATP6", "GRCh38_MT-ND1", "ENSG00000198804.2"]
    no = ["Mt1", "MT2A", "MTOR", "Mta1", "MTCO1P12", "MT-1", "DNMT1", "ENSG00000141510"]
    assert is_mitochondrial([*yes, "ENSMUSG00000064351"]).all()
    assert not is_mitochondrial(no).any()


def test_each_sample_has_its_own_limits_and_empty_droplets_no_say_in_them():
    genes = np.array([1000, 990, 1010, 980, 1020, 1041, 959, 1000, *[200] * 20])
    one = pd.DataFrame({"genes": genes, "counts": 5000.0, "mitochondrial": 0.0})
    one.loc[:7, "mitochondrial"] = [2, 3, 4, 1, 3, 3, 2, 9]
    cells = pd.concat([one, one[:8].assign(genes=3 * genes[:8])], ignore_index=True)
    verdict = judge_cells(cells, np.repeat(["a", "b"], [28, 8]), Rules(200, 2, 1.5, 1))
    of_cells = [*["kept"] * 5, "genes", "genes", "mitochondrial"]
    assert verdict.tolist() == [*of_cells, *["empty"] * 20, *of_cells]


def test_scrublet_finds_mixtures_of_two_kinds_within_each_sample():
    random = np.random.default_rng(0)
    kinds = random.lognormal(-0.5, 1, (2, 600))
    mix = np.r_[random.integers(2, size=600), np.full(20, 0.5), np.ones(30)][:, None]
    counts = sparse.csr_array(random.poisson(mix * kinds[0] + (1 - mix) * kinds[1]), dtype=float)
    sample = np.repeat(["large", "tiny"], [620, 30])
    scores = score_doublets(counts, np.arange(650), np.arange(600), sample, seed=0)
    assert (scores[600:620] > 0.2).mean() > 0.9
    assert (scores[:600] > 0.2).mean() < 0.02
    assert np.isnan(scores[620:]).all()


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_blocks_give_what_the_whole_matrix_gives(form, monkeypatch):
    monkeypatch.setattr(blocks, "_VALUES_AT_ONCE", 50)
    values = np.random.default_rng(0).poisson(0.5, (31, 17)).astype(np.float32)
    columns, cells = np.array([16, 2, 3, 9, 0]), np.arange(31) % 3 > 0
    np.testing.assert_array_equal(blocks.row_totals(form(values)), values.sum(axis=1))
    np.testing.assert_array_equal(count_detections(form(values), cells), (values[cells] > 0).sum(0))
    parts = [*map(blocks.dense, blocks.column_blocks(form(values), columns))]
    assert len(parts) > 1
    np.testing.assert_array_equal(np.hstack(parts), values[:, columns])
