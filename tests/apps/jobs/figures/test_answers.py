"""The check on realistic answers. Its misses and false alarms are known, and the manual gives their number."""

from pathlib import Path

import yaml

from apps.jobs.figures.evidence import unverified
from apps.jobs.figures.sources import from_document, from_message, from_step
from apps.jobs.models import Step

CASES = yaml.safe_load(Path(__file__).with_name("answers.yaml").read_text())
FILE = "Tarifs 2027.xlsx"


def marked(case):
    receipt = {"version": 3, "file": FILE, "sources": [{"file": FILE, "sheet": "Tarifs", "rows": [12, 48]}]}
    data = receipt | {"notes": case.get("notes", [])}
    steps = [Step(kind="tool", result={"result": result, "data": data}) for result in case["results"]]
    sources = [from_message(case["asked"]), from_document("a.pdf", case.get("document", "")), *map(from_step, steps)]
    return set(unverified(case["answer"], sources))


def test_the_check_departs_from_the_labels_only_where_it_is_known_to():
    found, known = {}, {}
    for case in CASES:
        doubtful, flagged = set(case.get("doubtful", [])), marked(case)
        found[case["answer"]] = (doubtful - flagged, flagged - doubtful)
        known[case["answer"]] = (set(case.get("missed", [])), set(case.get("false_alarms", [])))
    assert found == known


def test_the_manual_gives_these_figures():
    doubtful, missed, alarms = (
        sum(len(c.get(key, [])) for c in CASES) for key in ("doubtful", "missed", "false_alarms")
    )
    manual = " ".join((Path(__file__).parents[4] / "docs/chat.md").read_text().split())

    assert f"On {len(CASES)} invented answers" in manual
    assert f"marked {doubtful - missed} of the {doubtful} doubtful figures, and raised {alarms} false alarms" in manual
