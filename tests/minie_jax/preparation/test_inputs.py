"""The forms in which raw data reach `minie prepare`."""

import anndata
import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from typer.testing import CliRunner

import minie_jax
from minie_jax.cli import app
from omicnets.io.tenx import Counts, write_tenx

GENES = [f"g{n:03}" for n in range(300)]


def cells(depth, count=360):
    random = np.random.default_rng(0)
    means = depth * np.outer(random.lognormal(0, 0.1, count), random.lognormal(0, 0.3, 300))
    obs = pd.DataFrame({"time": np.arange(count) % 3}, [f"c{n:03}" for n in range(count)])
    return anndata.AnnData(random.poisson(means).astype("f4"), obs, pd.DataFrame(index=GENES))


def test_counts_that_are_scaled_already_lose_no_cell_and_are_only_logged(capsys):
    data = cells(3)
    data.X *= 1e4 / data.X.sum(axis=1, keepdims=True)
    prepared = minie_jax.prepare(data, genes=5)
    assert "scaled to one total already" in capsys.readouterr().err
    np.testing.assert_allclose(prepared.X, np.log1p(data[:, prepared.var_names].X), rtol=1e-6)


@pytest.mark.parametrize("preset", ["default", "paper"])
def test_a_deep_panel_gets_its_doublet_scores(preset):
    prepared = minie_jax.prepare(cells(60, 450), genes=20, preset=preset, quiet=True)
    assert prepared.n_obs > 350
    assert prepared.obs["qc_doublet_score"].notna().all()


@pytest.mark.parametrize("keep", ["g007,g100", "g007 --keep G100", "keep.txt"])
def test_keep_takes_names_between_commas_or_a_file(tmp_path, monkeypatch, keep):
    monkeypatch.chdir(tmp_path)
    cells(3, 30).write_h5ad("cells.h5ad")
    (tmp_path / "keep.txt").write_text("gene\ng007\ng100\n")
    command = f"prepare cells.h5ad --bulk --genes 2 --keep {keep} --out out.h5ad"
    assert CliRunner().invoke(app, command.split()).exit_code == 0
    assert {"g007", "g100"} <= set(anndata.read_h5ad("out.h5ad").var_names)


def test_a_run_of_cell_ranger_multi_gives_each_of_its_samples(tmp_path):
    data, days = cells(3), ["d0", "d2", "d10"]
    for time, day in enumerate(days):
        own = data[data.obs["time"] == time]
        folder = tmp_path / f"outs/per_sample_outs/{day}/count/sample_filtered_feature_bc_matrix"
        write_tenx(folder, Counts(sparse.csr_array(own.X), list(own.obs_names), GENES))
    sheet = pd.DataFrame({"sample": days, "time": [0, 1, 2]})
    found = minie_jax.prepare(tmp_path, obs=sheet, genes=5, doublet_score=1, quiet=True)
    plain = minie_jax.prepare(data, genes=5, doublet_score=1, quiet=True)
    table = found.to_df().sparse.to_dense()
    table = table.rename(index=lambda name: name.partition("_")[2]).sort_index()
    pd.testing.assert_frame_equal(table, plain.to_df(), check_names=False, check_index_type=False)


@pytest.mark.parametrize("path", ["{}/quant.sf", "{}_ReadsPerGene.out.tab"])
def test_bulk_samples_may_have_a_file_each(tmp_path, path):
    data = cells(50, 6)
    for name, counts in data.to_df().iterrows():
        (file := tmp_path / path.format(name)).parent.mkdir(exist_ok=True)
        if path.endswith(".sf"):
            columns = {"Length": 900, "EffectiveLength": 750.5, "TPM": 1.5, "NumReads": counts}
            pd.DataFrame(columns).to_csv(file, sep="\t", index_label="Name")
        else:
            rows = pd.DataFrame({"both": counts + 1, "forward": 1, "reverse": counts})
            file.write_text("N_unmapped\t99\t99\t99\n" + rows.to_csv(sep="\t", header=False))
    files = [tmp_path / path.format(name) for name in data.obs_names]
    found = minie_jax.prepare(files, obs=data.obs, bulk=True, genes=5, quiet=True)
    plain = minie_jax.prepare(data, bulk=True, genes=5, quiet=True)
    pd.testing.assert_frame_equal(found.to_df(), plain.to_df())
