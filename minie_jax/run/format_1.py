"""Turning the archives of format 1 into the records of format 2.

Format 1 kept no fit and no hyperparameters, so its folders take those of today. A test holds their
tables and a prediction to what their own version gave.
"""

from typing import Any

_PARAMETERS = {
    "collapsed": "decay amplitude diffusion noise_factor model_error noise_ratio relevance",
    "joint": "decay basal amplitude diffusion noise relevance",
}
_STATES = {
    "node": "node",
    "trajectories.values": "trajectory",
    "trajectories.noise": "noise",
    "trajectories.roughness": "roughness",
    "wiring.parents": "parents",
    "wiring.signs": "signs",
    "wiring.stimulated": "stimulated",
    "parameters.position": "log_parameters",
    "parameters.log_step": "parameter_steps",
    "shared.position": "shared",
    "shared.log_step": "shared_steps",
    "parents": "parents",
    "paths.position": "trajectory",
    "paths.log_step": "trajectory_step",
    "paths.log_likelihood": "log_density",
}


def study(stored: dict[str, Any]) -> dict[str, Any]:
    """Rearrange study.npz."""
    inputs = stored["study"]
    return {
        "run": {name: stored.get(name) for name in ("identity", "model", "choices", "inputs")},
        "notes": stored["notes"],
        "schedule": stored["schedule"],
        "hyperparameters": {},
        "expression": _without(inputs["course"], "sheet", "aliases"),
        "time_grid": _without(inputs["layout"], "nodes"),
        "nodes": inputs["layout"]["nodes"],
        "metabolites": inputs["metabolites"] and inputs["metabolites"]["samples"],
        **{n: inputs[n] for n in ("options", "candidates", "reactions", "matches", "knockouts")},
    }


def checkpoint(stored: dict[str, Any]) -> dict[str, Any]:
    """Rearrange checkpoint.npz."""
    states = {new: stored["states"][old] for old, new in _STATES.items() if old in stored["states"]}
    named = {"states": states, "parameters": _PARAMETERS[stored["sampler"]].split()}
    return {"chains": _without(stored, "running") | named, "sums": stored["running"]}


def _without(record: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in record.items() if name not in names}
