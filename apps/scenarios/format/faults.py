"""What is wrong with a scenario or a value: where, and why."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from decimal import Decimal
from difflib import get_close_matches

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from apps.core.errors import Refused
from apps.core.notes import Note, note

Place = tuple[str | int, ...]

# In one sentence. The list has them all.
MAX_TOLD = 5
# Marks the names of a union's members, which pydantic adds to places and which are not in the file.
TAG = "\0"
NOT_A_PATH = note("This must be a path, such as input.name or steps.quote.total. For a constant, write {value: …}.")


@dataclass(frozen=True)
class Fault:
    place: Place
    cause: Note
    line: int | None = None
    # That line, as it is written.
    excerpt: str = ""

    @property
    def where(self) -> str:
        return "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in self.place).removeprefix(".")

    def as_note(self) -> Note:
        line = note("line %(number)s", number=self.line) if self.line else None
        if not (line or self.place):
            return self.cause
        where = Note.join([line, Note.verbatim(self.where) if self.place else None], ", ")
        return note("%(where)s: %(cause)s", where=where, cause=self.cause)


class Faulty(Refused):
    def __init__(self, faults: Iterable[Fault], *, field: str | None = None) -> None:
        self.faults = list(faults)
        others = len(self.faults) - MAX_TOLD
        more = note("Further faults: %(count)s.", count=others) if others > 0 else None
        super().__init__(Note.join([*(fault.as_note() for fault in self.faults[:MAX_TOLD]), more]), field=field)


class Invalid(ValueError):
    """For validators: pydantic finds the place."""

    def __init__(self, cause: Note) -> None:
        self.cause = cause


def among(name: str, known: Iterable[str]) -> Note | None:
    """What may have been meant by an unknown name."""
    names = sorted(known)
    longer = [each for each in names if f"_{name}_" in f"_{each}_"]  # review, for manual_review
    if close := get_close_matches(name, names, 1, 0.75) or (longer if len(longer) == 1 else []):
        return note("Did you mean %(name)s?", name=close[0])
    return note("Choose among: %(names)s.", names=", ".join(names[:30])) if names else None


def faults_in(error: ValidationError, suggest: Callable[[Place], Note | None] | None = None) -> Iterator[Fault]:
    """`suggest` says what may have been meant by an unknown field."""
    for details in error.errors(include_url=False):
        place = tuple(part for part in details["loc"] if part != "[key]" and not str(part).startswith(TAG))
        hint = suggest(place) if suggest and details["type"] == "extra_forbidden" else None
        yield Fault(place, Note.join([_cause(details), hint]))


def _cause(details: ErrorDetails) -> Note:
    context = details.get("ctx", {})
    limit = next(iter(context.values()), "")
    match details["type"]:
        case "value_error" if isinstance(context["error"], Invalid):
            return context["error"].cause
        case "not_a_value":
            return NOT_A_PATH
        case "missing":
            return note("This field is required.")
        case "extra_forbidden":
            return note("There is no such field.")
        case "string_type" if isinstance(details["input"], int | float):
            return note("This must be a text. Put it in quotes.")
        case "string_type":
            return note("This must be a text.")
        case "int_type":
            return note("This must be a whole number.")
        case "float_type" | "finite_number":
            return note("This must be a number.")
        case "bool_type":
            return note("This must be true or false.")
        case "list_type":
            return note("This must be a list.")
        case "dict_type" | "model_type":
            return note("This must be a set of named fields.")
        case "literal_error":
            return note("This must be one of: %(values)s.", values=str(limit).replace(" or ", ", "))
        case "greater_than_equal":
            return note("This must be at least %(limit)s.", limit=f"{Decimal(str(limit)).normalize():f}")
        case "less_than_equal":
            return note("This must be at most %(limit)s.", limit=f"{Decimal(str(limit)).normalize():f}")
        case "string_too_short" | "too_short" if context["min_length"] == 1:
            return note("This cannot be empty.")
        case "string_too_short" | "too_short":
            return note("Its length must be at least %(limit)s.", limit=context["min_length"])
        case "string_too_long" | "too_long":
            return note("Its length must be at most %(limit)s.", limit=context["max_length"])
        case "string_pattern_mismatch":
            return note("This must match the pattern %(pattern)s", pattern=limit)
    return note("This is not a value that it takes.")
