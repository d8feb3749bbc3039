"""What a tool's settings must satisfy, so that no call can go wrong because of them."""

import itertools
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.conf import settings

from apps.connectors.models import BodyFormat, Method, OutsideTool
from apps.connectors.parameters import NAME, PLACEHOLDER, Context, Parameter, Place, Source, Style
from apps.connectors.redaction import MIN_SECRET_LENGTH
from apps.connectors.requests import CONTROL, climbs, has_slash
from apps.connectors.schemas import first_fault
from apps.connectors.values import Type, as_text, convert
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.core.secrets import Secrets

MAX_PARAMETERS = 300
MAX_SECRET_LENGTH = 8000
# These decide where a request goes, how it is framed or what it does, behind the back of the checks on it.
RESERVED_HEADERS = re.compile(
    r"host|content-(length|encoding)|transfer-encoding|connection|upgrade|te|trailer|expect|accept-encoding|proxy-.*"
    r"|x-(original|rewrite)-ur[il]|x-forwarded-(host|prefix)",
    re.IGNORECASE,
)


class BadParameter(Refused):
    """`name` and `setting` say where the fault is, for a form."""

    def __init__(self, name: str, setting: str, problem: Note) -> None:
        super().__init__(note("Parameter %(name)s: %(problem)s", name=name[:64], problem=problem), field="parameters")
        self.name, self.setting, self.problem = name, setting, problem


def is_usable_header(name: str) -> bool:
    return bool(re.fullmatch(r"[A-Za-z0-9_.-]+", name)) and not RESERVED_HEADERS.fullmatch(name)


def is_usable_path(path: str) -> bool:
    return not (re.search(r"[?#\\{}\s]|://", PLACEHOLDER.sub("x", path)) or CONTROL.search(path) or climbs(path))


def check_header(name: str, *, field: str) -> None:
    if not is_usable_header(name):
        raise Refused(note("%(name)s cannot be the name of a header.", name=ascii(name[:64])), field=field)


def check_path(path: str, *, field: str) -> None:
    if not is_usable_path(path):
        reason = note(
            "Give only what follows the connection’s address, such as /orders, with no space, ../ or #. "
            "What comes after a ? is given as parameters."
        )
        raise Refused(reason, field=field)


def check_secret(secret: str, *, field: str) -> None:
    if not MIN_SECRET_LENGTH <= len(secret.strip()) <= len(secret) <= MAX_SECRET_LENGTH:
        reason = note("A secret has from %(min)s to %(max)s characters.", min=MIN_SECRET_LENGTH, max=MAX_SECRET_LENGTH)
        raise Refused(reason, field=field)


def check_request(tool: OutsideTool, parameters: Sequence[Parameter]) -> None:
    """`tool` has the new settings, unsaved."""
    check_path(tool.path, field="path")
    if tool.max_reply_kb > settings.HNS_MAX_REPLY_MB * 1024:
        reason = note("A reply can be %(limit)s MB at most (HNS_MAX_REPLY_MB).", limit=settings.HNS_MAX_REPLY_MB)
        raise Refused(reason, field="max_reply_kb")
    if tool.kind == tool.Kind.WEBHOOK and tool.method in (Method.GET, Method.DELETE):
        raise Refused(note("A webhook is sent by POST, PUT or PATCH."), field="method")
    if len(parameters) > MAX_PARAMETERS:
        raise Refused(note("A tool can have %(limit)s parameters at most.", limit=MAX_PARAMETERS), field="parameters")
    _check_selector(tool.selector)
    for parameter in parameters:
        _check_shape(tool, parameter)
    for first, second in itertools.combinations(parameters, 2):
        if first.name == second.name:
            raise BadParameter(second.name, "name", note("Another parameter has this name."))
        # Otherwise the model could set, inside its own parameter, one that is kept from it.
        if first.place == second.place and (_overlap(first.steps, second.steps) or _nests(first, second)):
            raise BadParameter(second.name, "sent_as", note("It would overwrite %(other)s.", other=first.name))


def _overlap(first: Sequence[str], second: Sequence[str]) -> bool:
    """One parameter fills a whole list, so two cannot share its items."""
    parting = next((steps for steps in zip(first, second, strict=False) if steps[0] != steps[1] or "*" in steps), None)
    return parting is None or "*" in parting


def _nests(*pair: Parameter) -> bool:
    return any(
        outer.style == Style.DEEP_OBJECT and inner.target.startswith(f"{outer.target}[")
        for outer, inner in itertools.permutations(pair)
    )


def _check_selector(selector: str) -> None:
    import jmespath

    try:
        if selector:
            jmespath.compile(selector)
    except (ValueError, RecursionError):
        reason = note("This is not a JMESPath expression. Write it like order.status or items[].name.")
        raise Refused(reason, field="selector") from None


def _check_shape(tool: OutsideTool, parameter: Parameter) -> None:
    name, place = parameter.name, parameter.place
    if not NAME.fullmatch(name):
        raise BadParameter(name, "name", note("Start with a letter, then use a to z, digits, - and _."))
    for setting, choices in (("type", Type), ("place", Place), ("source", Source)):
        if getattr(parameter, setting) not in choices.values:
            raise BadParameter(name, setting, note("Choose among: %(choices)s.", choices=", ".join(choices.values)))
    if place == Place.HEADER and not is_usable_header(parameter.target):
        raise BadParameter(
            name, "place", note("%(name)s cannot be the name of a header.", name=ascii(parameter.target))
        )
    if place == Place.PATH and parameter.target not in PLACEHOLDER.findall(tool.path):
        raise BadParameter(name, "place", note("The path has no {%(name)s}.", name=parameter.target))
    if place == Place.BODY and tool.method == Method.GET:
        raise BadParameter(name, "place", note("A GET request has no body."))
    if place == Place.BODY and tool.body_format == BodyFormat.FORM and parameter.target.startswith("/"):
        raise BadParameter(name, "sent_as", note("A form has no nested fields."))


def check_sources(
    parameters: Sequence[Parameter], *, stored: Mapping[str, str], arguments: Collection[str]
) -> tuple[list[Parameter], Secrets]:
    """The parameters as they are kept, and their secrets apart. `arguments` names the pipeline's."""
    checked, secrets = [], Secrets()
    for given in parameters:
        parameter = given.without_value()
        if given.source == Source.MODEL and (
            given.value is not None or given.secret or given.argument or given.context
        ):
            # Passing over it would hand the model what was meant to be kept from it.
            raise BadParameter(given.name, "source", note("It has a value, so its source cannot be the model."))
        if given.cascades:
            if given.source != Source.FIXED or given.secret:
                problem = note("It decides which other fields exist, so it must be a fixed value, and not a secret.")
                raise BadParameter(given.name, "source", problem)
            parameter = replace(parameter, value=None if given.value in (None, "") else as_text(given.value))
        elif given.source == Source.FIXED and given.secret:
            secrets[given.name] = _secret(given, stored.get(given.name))
            parameter = replace(parameter, secret=True)
        elif given.source == Source.FIXED:
            parameter = replace(parameter, value=_fixed(given, given.value))
        elif given.source == Source.ARGUMENT:
            if given.argument not in arguments:
                raise BadParameter(given.name, "argument", note("Choose one of the pipeline’s launch arguments."))
            parameter = replace(parameter, argument=given.argument)
        elif given.source == Source.CONTEXT:
            if given.context not in Context.values:
                problem = note("Choose among: %(choices)s.", choices=", ".join(Context.values))
                raise BadParameter(given.name, "context", problem)
            if given.type not in (Type.STRING, Type.ARRAY):
                raise BadParameter(given.name, "source", note("The context gives only text or a list."))
            parameter = replace(parameter, context=given.context)
        checked.append(parameter)
    return checked, secrets


def check_routes(parameters: Sequence[Parameter], secrets: Mapping[str, str]) -> None:
    """An activity's connection is granted for its connector's operations, and a slash could lead to another."""
    for parameter in parameters:
        value = secrets.get(parameter.name, parameter.value)
        if parameter.place == Place.PATH and not parameter.allows_slash and has_slash(as_text(value)):
            problem = note("%(name)s goes in the path, so it cannot be empty or hold a slash.", name=parameter.name)
            raise BadParameter(parameter.name, "value", problem)


def _fixed(parameter: Parameter, given: Any) -> Any:
    if given is None:
        raise BadParameter(parameter.name, "value", note("Give its value."))
    try:
        value = convert(given, parameter.type)
    except ValueError:
        problem = note("The value must be of this type: %(type)s.", type=Type(parameter.type).label)
        raise BadParameter(parameter.name, "value", problem) from None
    if parameter.place == Place.HEADER and CONTROL.search(as_text(value)):
        problem = note("%(name)s cannot hold a line break or a control character.", name=parameter.name)
        raise BadParameter(parameter.name, "value", problem)
    if fault := first_fault(parameter.full_schema, value):
        raise BadParameter(parameter.name, "value", Note.join([note("The field does not take this value."), fault[1]]))
    return value


def _secret(parameter: Parameter, stored: str | None) -> str:
    if parameter.type not in (Type.STRING, Type.INTEGER):
        raise BadParameter(parameter.name, "secret", note("Only text or a whole number can be kept secret."))
    secret = as_text(_fixed(parameter, stored if parameter.value in (None, "") else parameter.value))
    try:
        check_secret(secret, field="parameters")
    except Refused as refusal:
        raise BadParameter(parameter.name, "value", refusal.reason) from None
    return secret
