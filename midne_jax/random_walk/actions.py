"""What a drug does to its target, in the words of DGIdb, DrugCentral, ChEMBL and their peers."""

import re

_LOWERS = re.compile(
    r"\b(inverse agonis|inhibit|antagonis|block|negative|suppress|repress|inactivat|degrad|"
    r"antisense|sirna|rnai|cleav|disrupt|neutrali[sz]|decreas|down(\b| ?regulat))\w*"
)
_RAISES = re.compile(
    r"\b(co)?(agonis|activat|positive|opener|stimulat|induc|potentiat|enhanc|chaperone|cofactor|"
    r"increas|up(\b| ?regulat))"
)
_NUMBERS = {"1": 1, "+1": 1, "1.0": 1, "+": 1, "-1": -1, "−1": -1, "-1.0": -1}


def action_sign(action: str) -> int:
    """Give -1 if an action lowers the target's activity, 1 if it raises it, and else 0.

    Of several actions, those with no direction, such as `binder`, leave the others to decide.
    Two that disagree give 0.

    >>> [action_sign(words) for words in ("INVERSE AGONIST", "agonist|binder", "modulator")]
    [-1, 1, 0]
    """
    numbers = {_NUMBERS.get(part.strip()) for part in action.split("|")}
    text = re.sub(r"[-_\s]+", " ", action.casefold())
    lowers = -1 in numbers or _LOWERS.search(text) is not None
    raises = 1 in numbers or _RAISES.search(_LOWERS.sub("", text)) is not None
    # DGIdb counts an antibody as inhibitory. A few are agonists, and then say so.
    return -1 if "antibody" in text and not raises else raises - lowers
