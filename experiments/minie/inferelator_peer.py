"""Run the Inferelator on a benchmark folder. It is called with a Python that has it installed.

python experiments/minie/inferelator_peer.py FOLDER OUT

This is its `tfa` workflow with BBSR and 5 bootstraps, given no times. Version 0.6.4 needs NumPy
below 2.3 and pandas below 3.
"""

import sys
from pathlib import Path

import pandas as pd
from inferelator import inferelator_workflow


def main(folder: Path, out: Path) -> None:
    """Write the peer's inputs, run it, and write its ranking as OUT/edges.tsv."""
    out.mkdir(parents=True, exist_ok=True)
    values = pd.read_csv(folder / "expression.csv.gz", index_col=0)
    values.to_csv(out / "expression.tsv", sep="\t")
    known = pd.read_csv(folder / "known.tsv", sep="\t")
    prior = known.assign(sign=known.get("sign", 1)).pivot(
        index="target", columns="source", values="sign"
    )
    prior.replace(0, 1).fillna(0).to_csv(out / "prior.tsv", sep="\t")
    workflow = inferelator_workflow(regression="bbsr", workflow="tfa")
    workflow.set_file_paths(
        input_dir=str(out),
        output_dir=str(out / "peer"),
        expression_matrix_file="expression.tsv",
        tf_names_file=str(folder.absolute() / "regulators.txt"),
        priors_file="prior.tsv",
        gold_standard_file="prior.tsv",
    )
    workflow.set_file_properties(expression_matrix_columns_are_genes=True)
    workflow.set_run_parameters(num_bootstraps=5, random_seed=0)
    scores = workflow.run().combined_confidences.rename_axis(index="target", columns="source")
    scores.stack().rename("score").reset_index().to_csv(out / "edges.tsv", sep="\t", index=False)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
