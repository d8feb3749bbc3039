"""What the REST views of every app share."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema_field
from rest_framework import serializers, status, viewsets
from rest_framework.fields import empty
from rest_framework.negotiation import DefaultContentNegotiation
from rest_framework.renderers import BaseRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from apps.core import leases
from apps.core.actors import Actor
from apps.core.models import Leased

MAX_WAIT_SECONDS = 900

WAIT = OpenApiParameter("wait", float, description="Seconds to wait for the work to end before answering.")


class AlwaysTheSame(DefaultContentNegotiation):
    """Each call has one kind of answer. A client that asks for a download's own type must not get 406."""

    def select_renderer(
        self, request: Request, renderers: Iterable[BaseRenderer], format_suffix: str | None = None
    ) -> tuple[BaseRenderer, str]:
        renderer = next(iter(renderers))
        return renderer, renderer.media_type


class ViewSet(viewsets.GenericViewSet[Any]):
    """Translates input for a service and presents its result. Rights are the service's business."""

    http_method_names = ["get", "post", "patch", "delete", "head", "options"]
    lookup_value_regex = "[^/]+"
    content_negotiation_class = AlwaysTheSame

    @property
    def actor(self) -> Actor:
        actor: Actor = self.request.auth  # type: ignore[assignment]
        return actor

    def validated(self, serializer: type[serializers.Serializer[Any]] | None = None) -> dict[str, Any]:
        """The request's body, checked. A PATCH gives only what it changes."""
        checker = (serializer or self.get_serializer_class())(
            data=self.request.data, partial=self.request.method == "PATCH", context=self.get_serializer_context()
        )
        checker.is_valid(raise_exception=True)
        return dict(checker.validated_data)

    def present(self, instance: Any, code: int = status.HTTP_200_OK) -> Response:
        return Response(self.get_serializer(instance).data, code)


class AdministratorViewSet(ViewSet):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        self.actor.require_administrator()


class Strict(serializers.Serializer[Any]):
    """Refuses a field that it does not know: a misspelt `hidden_tools` must not pass for done."""

    def to_internal_value(self, data: Any) -> Any:
        if isinstance(data, Mapping):
            _require_storable(data)
        try:
            values = super().to_internal_value(data)
        except OverflowError:  # DRF lets it through from a date that leaves no room for its time zone
            raise serializers.ValidationError({"non_field_errors": [_("A date is out of range.")]}) from None
        _require_storable(values)  # a form's JSON was still text above
        if unknown := sorted(set(data) - set(self.fields)):
            raise serializers.ValidationError({name: [_("There is no such field.")] for name in unknown})
        return values


def _require_storable(values: Mapping[str, Any]) -> None:
    """Python's JSON lets through, at any depth, what a database or the answer could not hold."""
    for name, value in values.items():
        try:
            text = json.dumps([name, value], ensure_ascii=False, allow_nan=False, default=lambda other: None).encode()
        except ValueError:
            text = None
        if text is None or rb"\u0000" in text.replace(rb"\\", b""):
            problem = _("This holds a null character, half of a Unicode character, or a number that is not finite.")
            raise serializers.ValidationError({name.encode(errors="replace").decode(): [problem]})


class ErrorSerializer(serializers.Serializer[Any]):
    message = serializers.CharField()
    errors = serializers.DictField(required=False, help_text="By field, when the input was at fault.")  # type: ignore[assignment]


class ModelSerializer(Strict, serializers.ModelSerializer[Any]):
    def get_fields(self) -> dict[str, serializers.Field[Any, Any, Any, Any]]:
        fields = super().get_fields()
        # Services check uniqueness, after the rights: checked here, it would tell anyone what exists.
        for field in fields.values():
            field.validators = [v for v in field.validators if not getattr(v, "requires_context", False)]
            if isinstance(field, serializers.BooleanField):
                field.default_empty_html = empty  # `curl -F` sends no checkboxes: left out is not false
        return fields

    def get_validators(self) -> list[Any]:
        return []


class FileSerializer(Strict):
    # An empty file goes on to whatever reads it, which says so better.
    file = serializers.FileField(allow_empty_file=True)


@extend_schema_field(OpenApiTypes.OBJECT)
class ObjectField(serializers.JSONField):
    """A JSON object, which a multipart request gives as text."""

    def to_internal_value(self, data: Any) -> Any:
        if not isinstance(value := super().to_internal_value(data), dict):
            raise serializers.ValidationError(_("This must be a JSON object."))
        return value


class NoteField(serializers.CharField):
    def __init__(self, **kwargs: Any) -> None:
        super().__init__(read_only=True, **kwargs)

    def get_attribute(self, instance: Any) -> Any:
        return super().get_attribute(instance) or ""


class WaitSerializer(serializers.Serializer[Any]):
    wait = serializers.FloatField(min_value=0, required=False)


def seconds_to_wait(request: Request, default: float = 0) -> float:
    """Read this before starting the work, so that a bad value starts nothing."""
    query = WaitSerializer(data=request.query_params)
    query.is_valid(raise_exception=True)
    return float(min(MAX_WAIT_SECONDS, query.validated_data.get("wait", default)))


def follow(work: Leased, serializer: type[serializers.Serializer[Any]], request: Request, seconds: float) -> Response:
    has_ended = leases.wait(work, seconds)
    return progress(serializer(work, context={"request": request}).data, has_ended=has_ended)


def progress(body: dict[str, Any], *, has_ended: bool) -> Response:
    """Answer 200 once the work has ended, or 202 with the address to poll."""
    return Response(body) if has_ended else Response(body, status.HTTP_202_ACCEPTED, headers={"Location": body["url"]})


class VerdictSerializer(serializers.Serializer[Any]):
    ok = serializers.BooleanField()
    message = NoteField(help_text="After a failure, its cause and remedy.")
