"""JSON or YAML, as data with JSON's types. Nothing is guessed: `no`, `012`, `12:30` and `2027-07-01` are texts."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from decimal import Decimal
from functools import cached_property
from typing import IO, Any

import yaml
from django.conf import settings

from apps.core.notes import Note, note
from apps.scenarios.format.faults import Fault, Faulty, Place

MAX_DEPTH = 32
# Beyond this, JSON's canonical form cannot tell two whole numbers apart.
MAX_NUMBER = 2**53 - 1
MAX_DIGITS = 40

NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?([eE][-+]?[0-9]+)?\Z")
WORDS = {"": None, "~": None} | {
    spell(word): value
    for word, value in {"null": None, "true": True, "false": False}.items()
    for spell in (str.lower, str.title, str.upper)
}
UNSTORABLE = re.compile("[\0\ud800-\udfff]")


@dataclass(frozen=True)
class Limit:
    setting: str

    @property
    def size(self) -> int:
        return int(getattr(settings, self.setting)) * 1024

    def require(self, size: int) -> None:
        if size > self.size:
            cause = note("It is larger than %(limit)s kB (%(setting)s).", limit=self.size // 1024, setting=self.setting)
            raise _fault((), cause)


SCENARIO_LIMIT = Limit("HNS_MAX_SCENARIO_KB")
PACKAGE_LIMIT = Limit("HNS_MAX_COMPANY_PACKAGE_KB")


class Text:
    """`data` is what the text says. Raises Faulty if it cannot be read, or says more than `limit` allows."""

    def __init__(self, text: str, limit: Limit) -> None:
        limit.require(len(text))
        self.source, self._limit, self._size = text.removeprefix("\ufeff"), limit, 0
        try:
            # First as JSON, which escapes an emoji in a way that YAML refuses.
            data = json.loads(self.source, object_pairs_hook=_unique, parse_float=_number, parse_int=_number)
        except (ValueError, RecursionError):
            data = self._build(self.root, ()) if self.root else None
        self.data = self._checked(data, ())

    def locate(self, fault: Fault) -> Fault:
        """With the line of its place, or of the nearest thing around it that is written."""
        line = None
        with suppress(Faulty):
            node = self.root
            for part in fault.place:
                if not (found := child_of(node, part)):
                    break
                start, node = found
                line = start.start_mark.line + 1
        return replace(fault, line=line)

    @cached_property
    def root(self) -> yaml.Node | None:
        try:
            depth = 0
            for event in yaml.parse(self.source, yaml.CBaseLoader):  # composing would overflow the C stack
                depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
                if depth > MAX_DEPTH:
                    raise _fault((), _too_deep(), event)
                if getattr(event, "tag", None):
                    raise _fault((), note("YAML tags are not read. Put a text that starts with ! in quotes."), event)
            root: yaml.Node | None = yaml.compose(self.source, yaml.CBaseLoader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else None
            cause = Note.join([note("This is neither JSON nor YAML."), _syntax_advice(error)])
            raise Faulty([Fault((), cause, line)]) from None
        except (yaml.YAMLError, UnicodeError):
            raise _fault((), _control_character()) from None
        return root

    def _build(self, node: yaml.Node, place: Place) -> Any:
        # An alias is built again wherever it stands, so that a few lines may say a great deal, or contain themselves.
        self._take(1 + (len(node.value) if isinstance(node, yaml.ScalarNode) else 0))
        if len(place) > MAX_DEPTH:
            raise _fault((), _too_deep(), node)
        if isinstance(node, yaml.SequenceNode):
            return [self._build(item, (*place, index)) for index, item in enumerate(node.value)]
        if isinstance(node, yaml.MappingNode):
            return self._mapping(node, place)
        if getattr(node, "style", None) or not NUMBER.match(node.value):
            return node.value if getattr(node, "style", None) else WORDS.get(node.value, node.value)
        try:
            return _number(node.value)
        except ValueError:
            raise _fault(
                place, note("This number has too many digits to stay exact. Put it in quotes."), node
            ) from None

    def _mapping(self, node: yaml.MappingNode, place: Place) -> dict[str, Any]:
        fields: dict[str, Any] = {}
        for key, value in node.value:
            if not isinstance(key, yaml.ScalarNode):
                raise _fault(place, note("There are no templates: write a path, such as input.name."), key)
            if key.value in fields:
                raise _fault((*place, key.value), note("This field is written twice."), key)
            self._take(len(key.value))
            fields[key.value] = self._build(value, (*place, key.value))
        shared = fields.pop("<<") if any(key.value == "<<" and not key.style for key, _ in node.value) else []
        for defaults in shared if isinstance(shared, list) else [shared]:
            if not isinstance(defaults, dict):
                raise _fault((*place, "<<"), note("This must be a set of named fields."), node)
            fields = defaults | fields
        return fields

    def _checked(self, value: Any, place: Place) -> Any:
        if len(place) > MAX_DEPTH:
            raise _fault((), _too_deep())
        if isinstance(value, dict):
            return {self._checked(key, place): self._checked(inner, (*place, key)) for key, inner in value.items()}
        if isinstance(value, list):
            return [self._checked(inner, (*place, index)) for index, inner in enumerate(value)]
        if isinstance(value, str) and UNSTORABLE.search(value):
            raise _fault(place, _control_character())
        if isinstance(value, float) and not abs(value) <= MAX_NUMBER:
            raise _fault(place, note("This must be a number."))
        return value

    def _take(self, size: int) -> None:
        self._size += size
        self._limit.require(self._size)


def child_of(node: yaml.Node | None, part: str | int) -> tuple[yaml.Node, yaml.Node] | None:
    """Where a field or an item starts, and its value."""
    if isinstance(node, yaml.MappingNode):
        return next(((key, value) for key, value in node.value if key.value == part), None)
    if isinstance(node, yaml.SequenceNode) and isinstance(part, int) and 0 <= part < len(node.value):
        return node.value[part], node.value[part]
    return None


def _syntax_advice(error: yaml.MarkedYAMLError) -> Note:
    """The parser's own words are English, and are about its grammar."""
    context, problem = error.context or "", error.problem or ""
    if "nest" in problem:
        return _too_deep()
    if "alias" in problem or "anchor" in context:
        return note("Each *name needs one &name before it.")
    if "single document" in context:
        return note("A file holds one scenario: remove this --- and what follows.")
    if error.context_mark and ("quoted" in context or "flow" in context):
        return note("Check the quotes, brackets and commas from line %(line)s on.", line=error.context_mark.line + 1)
    return note(
        "Indent with spaces, like the lines around it, and put in quotes a text that holds a colon or starts with a "
        "sign."
    )


def read_file(file: IO[bytes], limit: Limit) -> str:
    import chardet

    limit.require(len(content := file.read(limit.size + 1)))
    likely = ("utf-8", "utf-8-sig", "utf-16", "cp1252")
    encoding = chardet.detect(content, include_encodings=likely, max_bytes=len(content) or 1)["encoding"]
    return content.decode(encoding or "utf-8", errors="replace")


class _Writer(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True


# So that a text such as 1e3, which `Text` would read as a number, is written in quotes.
_Writer.add_implicit_resolver("tag:yaml.org,2002:float", NUMBER, list("-0123456789"))


def as_yaml(data: Any, *, flow: bool | None = False) -> str:
    """`flow` puts between brackets everything, nothing, or with None what is not nested."""
    return yaml.dump(data, Dumper=_Writer, allow_unicode=True, sort_keys=False, width=110, default_flow_style=flow)


def _number(written: str) -> int | float:
    number = float(written) if len(written) <= MAX_DIGITS else float("inf")
    with suppress(ArithmeticError):
        if abs(number) <= MAX_NUMBER and Decimal(repr(number)) == Decimal(written):
            return int(number) if number.is_integer() else number
    raise ValueError(written)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(fields := dict(pairs)) < len(pairs):
        raise ValueError("read again as YAML, which knows the line")
    return fields


def _fault(place: Place, cause: Note, at: Any = None) -> Faulty:
    return Faulty([Fault(place, cause, at.start_mark.line + 1 if at else None)])


def _too_deep() -> Note:
    return note("This is nested more than %(limit)s levels deep.", limit=MAX_DEPTH)


def _control_character() -> Note:
    return note("There is a control character in this text.")
