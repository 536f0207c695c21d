"""The duct study with markup in every name and note that a user or a colleague can set."""

import json
import tomllib

from explorer.study.case import Case
from explorer.study.description import Description
from explorer.study.pins import pin
from explorer.study.store import Study, write_description
from tests import duct

SHORT = "=1<a href=#M>M</a>&amp;%{x}"  # a formula, HTML that Plotly allows, an entity, a template
MARKUP = SHORT + '{{7*7}}</script><img src=M onerror=M()>$M$[/M]"'  # and Jinja, HTML, TeX, Rich
DESIGN = {"gap": 1, "height": 4}
_TEXTS = ("title", "solver", "summary", "label", "symbol", "unit", "length_unit", "note", "caveat")


def _marked(content):
    return {
        key: MARKUP if key in _TEXTS else _marked(value) if isinstance(value, dict) else value
        for key, value in content.items()
    }


def mark(workspace):
    """Change the trained duct study and its model in place."""
    folder = workspace.study("duct").folder
    content = tomllib.loads((folder / "study.toml").read_text(encoding="utf-8"))
    content["derived"] = {"ratio": duct.quantity("R", note="", factor=1, powers={"gap": 1})}
    content["geometry"]["views"] = {MARKUP: [-6, 10, 0, 5]}
    point = {"design": DESIGN, "scalars": {"gain": 24}}
    content["published"] = {
        "source": "LES",
        "citation": MARKUP,
        "note": "",
        "points": {MARKUP: point},
    }
    description = Description.model_validate(_marked(content))
    write_description(folder, description)
    (path,) = workspace.root.glob("models/duct/*/model.json")
    card = json.loads(path.read_bytes()) | {"device": MARKUP, "facts": {MARKUP: MARKUP}}
    path.write_text(json.dumps(card | {"description": json.loads(description.model_dump_json())}))

    study, fine = workspace.study("duct"), folder / "attached" / "fine"
    write_description(fine, description.model_copy(update={"source": "DNS"}))
    duct.add(Study("fine", fine, fine), "check", "check", 2, 4)
    study.add_case(Case("blown", "train", DESIGN, status="crashed", reason=MARKUP), log=MARKUP)
    for gap in (1, 3):
        pin(study, DESIGN | {"gap": gap}, f"{SHORT}{gap}", MARKUP)
