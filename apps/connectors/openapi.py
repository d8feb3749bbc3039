"""The operations of an OpenAPI 3 document, as activities."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import Any

from apps.connectors.checks import MAX_PARAMETERS, is_usable_header, is_usable_path
from apps.connectors.models import Activity, BodyFormat, Method
from apps.connectors.parameters import (
    PLACEHOLDER,
    WHOLE_BODY,
    Parameter,
    Place,
    Style,
    body_target,
    free_name,
    tool_name,
)
from apps.connectors.requests import FORM, JSON
from apps.connectors.schemas import Inliner, mapping, sequence, text, type_of
from apps.connectors.values import Type
from apps.core.notes import Note, note

# Schema nodes for one activity, shared among its fields: more would drown a model, and recursion has no end.
BUDGET = 300
# OpenAPI has a reader ignore parameters with these names.
IGNORED_HEADERS = ("accept", "content-type", "authorization")
# How a document says that a path parameter may hold slashes: the standard's way, and GitHub's.
SLASH_MARKS = ("allowReserved", "x-multi-segment")


class Unsupported(Exception):
    def __init__(self, reason: Note) -> None:
        super().__init__(reason)
        self.reason = reason


@dataclass
class Field:
    key: str
    place: Place
    schema: Any
    required: bool
    description: str = ""
    options: dict[str, Any] = field(default_factory=dict)


class Catalogue:
    """`activities` are unsaved. `warnings` name what was left out."""

    def __init__(self, document: dict[str, Any]) -> None:
        self._inliner = Inliner(document)
        info = mapping(document.get("info"))
        self.title = text(info.get("title"), 150).replace("/", "-")
        self.description = text(info.get("description"), 500)
        self.url = _server(document)
        self.activities: list[Activity] = []
        self.warnings: list[Note] = []
        names: set[str] = set()
        for path, method, operation, shared in self._operations(document):
            try:
                activity = self._activity(path, method, operation, shared)
            except Unsupported as error:
                self._leave_out(f"{method} {path}", error)
                continue
            stem, number = activity.name, 1
            while activity.name in names:
                activity.name = f"{stem[:42]}_{(number := number + 1)}"
            names.add(activity.name)
            self.activities.append(activity)
        self.warnings[:0] = [
            note(
                "%(target)s is not in the document, and was not fetched. A field of that type takes any value.",
                target=t,
            )
            for t in sorted(self._inliner.unresolved)
        ]

    def _leave_out(self, what: str, error: Unsupported) -> None:
        self.warnings.append(note("%(call)s is left out. %(reason)s", call=what, reason=error.reason))

    def _operations(self, document: dict[str, Any]) -> Iterator[tuple[str, str, dict[str, Any], list[Any]]]:
        for path, node in mapping(document.get("paths")).items():
            item = self._inliner.flat(node)
            for method in Method.values:
                if isinstance(operation := item.get(method.lower()), dict):
                    yield text(path, 2000), method, operation, sequence(item.get("parameters"))

    def _activity(self, path: str, method: str, operation: dict[str, Any], shared: list[Any]) -> Activity:
        if not path or not is_usable_path(path):
            raise Unsupported(note("Its path is not a plain one."))
        fields = self._outside_the_body(method, path, [*shared, *sequence(operation.get("parameters"))])
        media = JSON
        if method != Method.GET:
            media, in_body = self._body(self._inliner.flat(operation.get("requestBody")))
            fields += in_body
        if len(fields) > MAX_PARAMETERS:
            raise Unsupported(note("A tool can have %(limit)s parameters at most.", limit=MAX_PARAMETERS))
        summary, details = text(operation.get("summary"), 200), text(operation.get("description"))
        identifier = text(operation.get("operationId"), 200) or f"{method} {path}"[:200]
        return Activity(
            name=tool_name(identifier),
            title=summary or identifier,
            description="\n\n".join(dict.fromkeys(filter(None, (summary, details)))) or f"{method} {path}",
            method=method,
            path=path,
            body_format=BodyFormat.FORM if media == FORM else BodyFormat.JSON,
            media_type="" if media in (JSON, FORM) else media,
            parameters=[parameter.as_json() for parameter in self._parameters(fields)],
        )

    def _outside_the_body(self, method: str, path: str, nodes: list[Any]) -> list[Field]:
        in_path = PLACEHOLDER.findall(path)
        fields = {(Place.PATH, key): Field(key, Place.PATH, {"type": "string"}, True) for key in in_path}
        for declared in map(self._inliner.flat, nodes):
            key, place, required = text(declared.get("name")), declared.get("in"), declared.get("required") is True
            if place == "cookie" and required:
                raise Unsupported(note("It needs a cookie."))
            is_header = place == "header" and is_usable_header(key) and key.lower() not in IGNORED_HEADERS
            if not (is_header or (place == "query" and key) or (place == "path" and key in in_path)):
                continue
            try:
                for each in self._spread(key, Place(str(place)), declared):
                    fields[each.place, each.key.lower() if is_header else each.key] = each
            except Unsupported as error:
                if required or place == "path":
                    raise
                self._leave_out(f"{method} {path} › {key}", error)
        return list(fields.values())

    def _spread(self, key: str, place: Place, declared: dict[str, Any]) -> Iterator[Field]:
        """An object whose properties are sent apart has a parameter for each, so that an editor can fix one."""
        contents = {_media_type(media): mapping(each) for media, each in mapping(declared.get("content")).items()}
        schema = declared.get("schema") or next((each.get("schema") for each in contents.values()), None)
        required = place == Place.PATH or declared.get("required") is True
        options: dict[str, Any] = {}
        if contents:
            options["style"] = Style.JSON.value if any(map(_is_json, contents)) else ""
        else:
            options = self._writing(key, place, declared, schema)
        is_deep = options.get("style") == Style.DEEP_OBJECT
        if place == Place.QUERY and (is_deep or not options) and (properties := list(self._inliner.fields(schema))):
            for name, node, is_required in properties:
                yield Field(f"{key}[{name}]" if is_deep else name, place, node, required and is_required, "", options)
        elif place == Place.QUERY and not options and self._is_object(schema):
            # Each of its keys would be a parameter of the query, and could be one that an editor has fixed.
            raise Unsupported(note("%(name)s lets the caller add any parameter to the address.", name=key))
        else:
            allows_slash = place == Place.PATH and any(declared.get(mark) is True for mark in SLASH_MARKS)
            options["allows_slash"] = allows_slash
            yield Field(key, place, schema, required, text(declared.get("description")), options)

    def _writing(self, key: str, place: Place, declared: dict[str, Any], schema: Any) -> dict[str, Any]:
        """The parameter's options for a `style` and an `explode`. There are none for the usual way."""
        is_pair = place in (Place.QUERY, Place.BODY)
        style = text(declared.get("style")) or ("form" if is_pair else "simple")
        explodes, is_object = declared.get("explode", style == "form") is True, self._is_object(schema)
        match style:
            case "simple" if not is_pair:
                return {"style": (Style.ASSIGNMENTS if explodes else Style.COMMAS).value} if is_object else {}
            case "form" | "spaceDelimited" | "pipeDelimited" if is_pair and explodes:
                return {}
            case "form" if is_pair:
                return {"style": Style.COMMAS.value} if is_object else {"comma_separated": True}
            case "spaceDelimited" | "pipeDelimited" | "deepObject" if is_pair:
                return {"style": style}
        raise Unsupported(note("%(name)s has the style %(style)s, which HNS cannot write.", name=key, style=style))

    def _is_object(self, schema: Any) -> bool:
        return type_of(self._inliner.inline(schema, budget=10)) == Type.OBJECT

    def _body(self, body: dict[str, Any]) -> tuple[str, list[Field]]:
        """Its media type, and its fields."""
        contents = {_media_type(media): mapping(each) for media, each in mapping(body.get("content")).items()}
        media = next((media for media in (JSON, *filter(_is_json, contents), "*/*", FORM) if media in contents), None)
        if media is None:
            if contents:
                raise Unsupported(note("Its body is %(types)s, not JSON or a form.", types=", ".join(contents)))
            return JSON, []
        schema = contents[media].get("schema")
        fields = [Field(key, Place.BODY, node, required) for key, node, required in self._inliner.fields(schema)]
        if any(self._inliner.flat(each.schema).get("format") == "binary" and each.required for each in fields):
            raise Unsupported(note("It needs a file."))
        if media == FORM:
            return FORM, [self._encoded(each, mapping(contents[media].get("encoding"))) for each in fields]
        flat = self._inliner.flat(schema)
        if not fields or "oneOf" in flat or "anyOf" in flat:
            whole = schema if flat and not fields else {"type": "object"}
            fields = [Field("body", Place.BODY, whole, body.get("required") is True, options={"sent_as": WHOLE_BODY})]
        return JSON if "*" in media else media, fields

    def _encoded(self, plain: Field, encodings: dict[str, Any]) -> Field:
        """A form's field may have a style, like a parameter of the query."""
        encoding = mapping(encodings.get(plain.key))
        if not encoding.keys() & {"style", "explode"}:
            is_json = _is_json(_media_type(encoding.get("contentType")))
            return replace(plain, options={"style": Style.JSON.value}) if is_json else plain
        options = self._writing(plain.key, Place.BODY, encoding, plain.schema)
        if not options and self._is_object(plain.schema):
            reason = note("%(name)s has the style %(style)s, which HNS cannot write.", name=plain.key, style="form")
            raise Unsupported(reason)
        return replace(plain, options=options)

    def _parameters(self, fields: list[Field]) -> Iterator[Parameter]:
        names: set[str] = set()
        for each in fields:
            names.add(name := free_name(each.key, names))
            target = body_target(each.key) if each.place == Place.BODY else each.key
            yield Parameter.described_by(
                self._inliner.inline(each.schema, budget=max(2, BUDGET // len(fields))),
                name=name,
                description=each.description,
                place=each.place.value,
                required=each.required,
                **{"sent_as": "" if target == name else target, **each.options},
            )


def _media_type(written: Any) -> str:
    return text(written, 150).partition(";")[0].strip().lower()


def _is_json(media: str) -> bool:
    return bool(re.fullmatch(r"(application|text)/([a-z0-9.*_-]+\+)?json", media))


def _server(document: dict[str, Any]) -> str:
    server = mapping(next(iter(sequence(document.get("servers"))), None))
    variables = mapping(server.get("variables"))
    url = PLACEHOLDER.sub(lambda m: text(mapping(variables.get(m[1])).get("default")), text(server.get("url")))
    return url[:2000]
