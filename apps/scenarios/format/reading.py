"""From a scenario's text to its document, with every fault found on the way."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import lru_cache
from itertools import islice

from pydantic import ValidationError

from apps.core.notes import note
from apps.scenarios.format import rules
from apps.scenarios.format.document import Document
from apps.scenarios.format.faults import Fault, Faulty, faults_in
from apps.scenarios.format.suggestions import suggest_field
from apps.scenarios.format.text import SCENARIO_LIMIT, UNSTORABLE, Text

MAX_FAULTS = 200
MAX_EXCERPT = 200


@dataclass
class Reading:
    """There is a `document` as soon as each field is right by itself, so that a faulty graph can still be drawn."""

    text: Text | None = None
    document: Document | None = None
    faults: list[Fault] = field(default_factory=list)

    def add(self, faults: Iterable[Fault]) -> None:
        assert self.text is not None
        self.faults += _quoting(self.text.source, map(self.text.locate, islice(faults, MAX_FAULTS - len(self.faults))))
        self.faults.sort(key=lambda fault: fault.line or 0)

    def sound(self) -> Document:
        if self.faults or self.document is None:
            raise Faulty(self.faults, field="source")
        return self.document


def read(source: str) -> Reading:
    try:
        text = Text(source, SCENARIO_LIMIT)
    except Faulty as faulty:
        return Reading(faults=_quoting(source, faulty.faults))
    reading = Reading(text)
    if not isinstance(text.data, dict):
        reading.add([Fault((), note("A scenario is a set of named fields, the first of which is format: hpl/v1."))])
        return reading
    try:
        reading.document = Document.model_validate(text.data)
    except ValidationError as error:
        reading.add(faults_in(error, suggest_field))
    else:
        reading.add(rules.faults_of(reading.document))
    return reading


def _quoting(source: str, faults: Iterable[Fault]) -> list[Fault]:
    lines = dict(enumerate(source.split("\n"), start=1))
    excerpts = ((fault, lines.get(fault.line or 0, "").strip()) for fault in faults)
    return [replace(fault, excerpt=UNSTORABLE.sub("", line[:MAX_EXCERPT])) for fault, line in excerpts]


@lru_cache(maxsize=256)
def load(canonical: str) -> Document:
    """A released document, which was checked then."""
    return Document.model_validate_json(canonical)
