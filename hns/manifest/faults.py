"""What is wrong with a manifest, each fault at its key and with its remedy."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from graphlib import CycleError, TopologicalSorter
from typing import Any, NamedTuple, get_args

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from hns.errors import Error, suggest
from hns.i18n import gettext as _
from hns.manifest.package import MANIFEST_FILE, Manifest
from hns.manifest.tools import STEP_KINDS

Key = tuple[str | int, ...]
SHOWN = 20
_FORMULAS = ("returns", "where", "with")  # each gives formulas by name


class Fault(NamedTuple):
    key: Key  # such as ("tools", "quote", "steps", 2, "formula"), by which a form shows it in place
    cause: str


class Faulty(Error):
    """A declaration that cannot be served."""

    def __init__(self, faults: Iterable[Fault]) -> None:
        self.faults = list(dict.fromkeys(faults))
        lines = [_("%(place)s: %(cause)s") % {"place": _place(key), "cause": cause} for key, cause in self.faults]
        super().__init__("\n".join(lines[:SHOWN]))


@contextmanager
def blamed_on(key: Key) -> Iterator[None]:
    """An error inside the block is a fault of this key."""
    try:
        yield
    except Faulty:
        raise
    except Error as error:
        raise Faulty([Fault(key, error.message)]) from None


def in_order(uses: Mapping[str, Iterable[str]], key_of: Callable[[str], Key]) -> list[str]:
    """Each name after those that it uses. A circle is a fault of one of them."""
    try:
        return [name for name in TopologicalSorter(uses).static_order() if name in uses]
    except CycleError as error:
        circle = error.args[1]
        cause = _("These go round in a circle: %(names)s.") % {"names": " → ".join(circle)}
        raise Faulty([Fault(key_of(circle[0]), cause)]) from None


def goes_with(key: str, other: str) -> str:
    return _("%(key)s goes with %(other)s.") % {"key": key, "other": other}


def parse_manifest(declared: Any) -> Manifest:
    """Raises Faulty unless every key is known and has a value of its kind."""
    try:
        manifest = Manifest.model_validate(declared)
    except ValidationError as error:
        faults = [_explain(fault) for fault in error.errors()[: 5 * SHOWN]]
        raise Faulty([*faults, *_file_faults(declared)]) from None
    if faults := list(_file_faults(declared)):
        raise Faulty(faults)
    return manifest


def _file_faults(declared: dict[str, Any]) -> Iterator[Fault]:
    if declared.get("files"):
        for key in ("accepts", "initial", "sample"):
            if declared.get(key):
                cause = _("With [files], %(key)s belongs to each kind of file. Move it there.")
                yield Fault((), cause % {"key": key})
    elif not declared.get("accepts"):
        yield Fault((), f"{_('%(key)s is missing.') % {'key': 'accepts'}} {_expectations()['accepts']}")


def _place(key: Key) -> str:
    if len(key) > 1 and key[0] == "examples":
        return _("hns.toml, example %(number)d") % {"number": int(key[1]) + 1}
    path = "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part[:60]}" for part in key)
    return f"{MANIFEST_FILE}, {path[1:]}" if key else MANIFEST_FILE


def _explain(fault: ErrorDetails) -> Fault:
    owner, model, key = _owner(fault["loc"])
    names = {"key": key[:60]}
    if fault["type"] == "extra_forbidden":
        if key in Manifest.model_fields and key not in _keys(model) and owner:
            advice = _("Move it above the first [[examples]].") if owner[0] == "examples" else _("Move it to the top.")
            return Fault(owner, f"{_('%(key)s is misplaced.') % names} {advice}")
        return Fault(owner, f"{_('%(key)s is not a known key.') % names} {suggest(key, _keys(model))}")
    if fault["loc"][-1] == "[key]":
        cause = _("%(key)s cannot be a name. Use up to 40 lower-case letters without accents, digits and _.")
        return Fault((*owner, key), cause % {"key": str(fault["loc"][-2])[:60]})
    if fault["type"] == "union_tag_not_found":
        return Fault((*owner, key, fault["loc"][-1]), _("A step needs one of find, formula, check and call."))
    if fault["type"] == "missing":
        return Fault(owner, f"{_('%(key)s is missing.') % names} {_advice(owner, key)}".strip())
    if key in _FORMULAS and fault["loc"][-2:-1] == (key,):
        names = {"key": f"{key}.{str(fault['loc'][-1])[:60]}"}
    if fault["type"] == "literal_error":
        advice = suggest(str(fault["input"]), fault["ctx"]["expected"].replace("' or '", "', '")[1:-1].split("', '"))
    else:
        advice = _advice(owner, key) or _by_type().get(fault["type"], f"{fault['msg']}.")
    return Fault(owner, f"{_('%(key)s is not valid.') % names} {advice}")


def _owner(location: Key) -> tuple[Key, type[BaseModel], str]:
    """The innermost section on the way to a fault, its model, and the key of it that is at fault."""
    owner: Key = ()
    model: type[BaseModel] = Manifest
    while True:
        key, *rest = location
        field = model.model_fields.get(str(key))
        inner = field and next((each for each in get_args(field.annotation) if _is_model(each)), None)
        if key == "steps" and len(rest) > 2 and rest[1] in STEP_KINDS:
            inner = STEP_KINDS[str(rest.pop(1))]
        if inner is None or len(rest) < 2 or rest[1] == "[key]":
            return owner, model, str(key)
        owner, model, location = (*owner, key, rest[0]), inner, tuple(rest[1:])


def _is_model(annotation: Any) -> bool:
    return isinstance(annotation, type) and issubclass(annotation, BaseModel)


def _keys(model: type[BaseModel]) -> list[str]:
    return [field.alias or name for name, field in model.model_fields.items()]


def _advice(owner: Key, key: str) -> str:
    return _expectations().get(key, "") if not owner or owner[0] in ("examples", "files") else ""


def _expectations() -> dict[str, str]:
    return {
        "name": _('Use at most 50 lower-case letters without accents, digits, - and _, as in name = "tarifs".'),
        "version": _('Write it between quotes and without spaces, as in version = "1.0.0".'),
        "accepts": _('List the names of the files to import, without folders, as in accepts = ["tarifs*.xlsx"].'),
        "initial": _('Name one file of the package, as in initial = "tarifs.xlsx".'),
        "language": _('Give the two-letter code of the language of the files, as in language = "fr".'),
        "examples": _("Start each example with [[examples]], in double brackets. There may be 200."),
        "tool": _('Name the tool to call, as in tool = "price".'),
        "arguments": _('Write them as in arguments = { sku = "A1", quantity = 3 }.'),
        "today": _("Write a date, as in today = 2026-07-01."),
    }


def _by_type() -> dict[str, str]:
    section = _('Write keys and their values, as in { description = "…" }.')
    truth = _("Write true or false.")
    return {
        "string_type": _("Write it between quotes."),
        "string_pattern_mismatch": _("Use lower-case letters without accents, digits and _."),
        "list_type": _('Write a list, as in ["a", "b"].'),
        "bool_type": truth,
        "bool_parsing": truth,
        "dict_type": section,
        "model_type": section,
    }
