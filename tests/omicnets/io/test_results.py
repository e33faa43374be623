import hashlib

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from omicnets import InputError
from omicnets.io.results import write_table
from omicnets.io.tenx import Counts, write_tenx
from omicnets.runs.inputs import checksum, describe_inputs, require_new_file


def test_checksums_are_those_of_the_files(tmp_path):
    (tmp_path / "x.csv").write_bytes(b"abc")
    assert describe_inputs({"obs": tmp_path / "x.csv", "prior": None}) == {
        "obs": {"name": "x.csv", "sha256": hashlib.sha256(b"abc").hexdigest()}
    }


@pytest.mark.parametrize(("name", "delimiter"), [("table.csv", ","), ("table.tsv", "\t")])
def test_a_table_is_written_as_pandas_writes_it(tmp_path, name, delimiter):
    table = pd.DataFrame(
        {
            'a "name", or\tso': ['"x', "a,b", "a\tb", "two\nlines", None],
            "double": [0.1, 1e-20, np.nan, -np.inf, 1 / 3],
            "single": np.float32([0.1, 2, 0.1, np.nan, 5]),
            "whole": [1, -1, 0, 1, 1],
            "true": [True, False, True, True, False],
        }
    )
    write_table(tmp_path / name, table)
    assert (tmp_path / name).read_text() == table.to_csv(sep=delimiter, index=False)


@pytest.mark.parametrize("inside", ["", "outs/filtered_feature_bc_matrix"])
def test_a_cell_ranger_folder_is_its_three_files_however_deep(tmp_path, inside):
    for name, count, gene in [("one", 1, "G"), ("count", 2, "G"), ("gene", 1, "H")]:
        write_tenx(tmp_path / name / inside, Counts(sparse.csr_array([[count]]), ["AC"], [gene]))
    files = sorted((tmp_path / "one" / inside).iterdir())
    expected = hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()
    (tmp_path / "one" / "web_summary.html").write_text("not read")
    assert checksum(tmp_path / "one") == checksum(files[-1]) == expected
    assert len({checksum(folder) for folder in tmp_path.iterdir()}) == 3
    with pytest.raises(InputError, match="overwrite the input"):
        require_new_file(files[0], [tmp_path / "one"], force=True)
