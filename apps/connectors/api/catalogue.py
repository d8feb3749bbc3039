from typing import Any

from django.db.models import Count, QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins, serializers, status
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from apps.connectors.api.tools import ParameterSerializer
from apps.connectors.models import Activity, Connector
from apps.connectors.services import catalogue
from apps.core import api
from apps.core.actors import Actor
from apps.core.errors import Forbidden
from apps.core.notes import note
from apps.packages.rights import is_author


class ConnectorSerializer(api.ModelSerializer):
    activities = serializers.IntegerField(source="activity_count", read_only=True)
    warnings = serializers.ListField(source="get_warnings", child=api.NoteField(), read_only=True)

    class Meta:
        model = Connector
        fields = ["name", "description", "url", "is_built_in", "activities", "warnings"]


class DocumentSerializer(api.FileSerializer):
    name = serializers.CharField(required=False, max_length=150, help_text="By default, the document's title.")
    replace = serializers.BooleanField(
        default=None,
        allow_null=True,
        help_text="Whether to replace a connector of that name. By default, if `name` is given.",
    )

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        return attrs | {"replace": "name" in attrs if attrs["replace"] is None else attrs["replace"]}


class ActivitySerializer(api.ModelSerializer):
    connector = serializers.SlugRelatedField[Connector](slug_field="name", read_only=True)
    parameters = ParameterSerializer(many=True, read_only=True)

    class Meta:
        model = Activity
        fields = ["connector", "name", "title", "description", "method", "path", "parameters"]


class ConnectorViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, api.ViewSet):
    queryset = Connector.objects.none()
    serializer_class = ConnectorSerializer
    parser_classes = [MultiPartParser]
    lookup_field = "name"

    def get_queryset(self) -> QuerySet[Connector]:
        _require_author(self.actor)
        return Connector.objects.annotate(activity_count=Count("activities")).order_by("name")

    @extend_schema(request=DocumentSerializer, responses={201: ConnectorSerializer})
    def create(self, request: Request) -> Response:
        """Import an OpenAPI 3 document, in JSON or YAML."""
        self.actor.require_administrator()
        connector = catalogue.import_connector(actor=self.actor, **self.validated(DocumentSerializer))
        return self.present(self.get_queryset().get(pk=connector.pk), status.HTTP_201_CREATED)

    def destroy(self, request: Request, name: str) -> Response:
        catalogue.delete_connector(actor=self.actor, connector=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


class SearchSerializer(serializers.Serializer[Any]):
    search = serializers.CharField(default="", allow_blank=True)
    connector = serializers.CharField(default="", allow_blank=True)


@extend_schema_view(list=extend_schema(parameters=[OpenApiParameter("search"), OpenApiParameter("connector")]))
class ActivityViewSet(mixins.ListModelMixin, api.ViewSet):
    queryset = Activity.objects.none()
    serializer_class = ActivitySerializer

    def get_queryset(self) -> QuerySet[Activity]:
        _require_author(self.actor)
        query = SearchSerializer(data=self.request.query_params)
        query.is_valid(raise_exception=True)
        found = Activity.objects.matching(query.validated_data["search"]).select_related("connector")
        return found.filter(connector__name=name) if (name := query.validated_data["connector"]) else found


def _require_author(actor: Actor) -> None:
    if not is_author(actor):
        raise Forbidden(note("Only editors and administrators can browse connectors."))
