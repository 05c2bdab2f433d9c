"""Small tidy tables, made up in memory, and the reading of results."""

import csv
import html
import re

import numpy as np
import pandas as pd

from cyborg.aggregation.bayes import Crowd
from cyborg.aggregation.rules import Setting
from cyborg.analysis.groups.curves import Curves, Variant
from cyborg.analysis.groups.pools import pools_of
from cyborg.analysis.table.answers import COLUMNS, Answers


def answers_of(signs, truth, rules=("majority",), shown=None, moments=None, machine=None, **known):
    """People sit alone. `known` are further columns, as (people, scenes); `machine` is a dict."""
    person, scene = np.nonzero(np.ones_like(signs, bool) if shown is None else shown)
    names = [f"p{n}" for n in person]

    def rows(signs, scene, **columns):
        votes = np.where(signs, (signs + 1) / 2, np.nan)
        common = {"trial": scene, "scene": scene, "truth": np.asarray(truth, float)[scene]}
        common["moment"] = scene if moments is None else moments[scene]
        return pd.DataFrame(common | {"vote": votes, "last_vote": votes, "condition": ""} | columns)

    cues = {name: np.broadcast_to(each, signs.shape)[person, scene] for name, each in known.items()}
    who = {"kind": "person", "of": "people", "member": names, "session": names, "group": names}
    parts = [rows(signs[person, scene], scene, **who | cues)]
    if machine:
        who = {"kind": "machine", "of": "m", "member": "m", "session": "p0", "group": "p0"}
        parts.append(rows(scene=np.arange(len(truth)), **who | machine))
    table = pd.concat(parts, ignore_index=True).reindex(columns=COLUMNS)
    return Answers(
        table,
        tuple(table["group"].unique()),
        machines=("m",) if machine else (),
        rules=rules,
        setting=Setting(Crowd(0.25), 0.7, 0.7),
        scene_names=list(map(str, range(len(truth)))),
    )


def curves_of(answers, seed=0, sizes=None, **options):
    variants = {rule: Variant(rule) for rule in answers.rules}
    return Curves(answers, pools_of(answers), variants, seed, sizes, **options)


def crowd(rng, people, moments=60, views=1):
    """Return signs, truth and moments. People differ in skill, and moments in difficulty."""
    moment = np.repeat(np.arange(moments), views)
    truth, hard = moment % 4 == 0, 0.6 * rng.normal(size=moments)[moment]
    right = rng.normal(0.65, 0.35, (people, 1)) > hard + 0.8 * rng.normal(size=(people, len(truth)))
    return np.where(right == truth, 1.0, -1.0), truth, moment


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def words_of(page):
    """Return a page's text, on one line."""
    body = page.read_text(encoding="utf-8").partition("<body>")[2]
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())
