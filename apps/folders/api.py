from typing import Any

from django.db.models import Prefetch, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from apps.core import api
from apps.folders import services
from apps.folders.backends import FORMS, Kind
from apps.folders.models import Folder
from apps.pipelines.models import Pipeline

_SETTINGS = " ".join(f"For {kind}: {', '.join(form.base_fields)}." for kind, form in FORMS.items())


class FolderSerializer(api.ModelSerializer):
    kind = serializers.ChoiceField(Kind.choices)
    settings = serializers.DictField(
        default=dict,
        help_text=f"{_SETTINGS} Shown to administrators only, and without the secrets. A PATCH keeps those left out.",
    )
    pipelines = serializers.SlugRelatedField(
        slug_field="slug", queryset=Pipeline.objects.all(), many=True, required=False
    )

    class Meta:
        model = Folder
        fields = ["name", "kind", "settings", "pipelines"]

    def to_representation(self, instance: Folder) -> dict[str, Any]:
        shown: dict[str, Any] = super().to_representation(instance)
        if not self.context["view"].actor.is_administrator:
            del shown["settings"]
        return shown


class FolderViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, api.ViewSet):
    queryset = Folder.objects.none()
    serializer_class = FolderSerializer
    lookup_field = "name"

    def get_queryset(self) -> QuerySet[Folder]:
        pipelines = Prefetch("pipelines", Pipeline.objects.editable_by(self.actor))
        return Folder.objects.visible_to(self.actor).prefetch_related(pipelines)

    def create(self, request: Request) -> Response:
        self.actor.require_administrator()
        return self.present(services.declare_folder(actor=self.actor, **self.validated()), status.HTTP_201_CREATED)

    def partial_update(self, request: Request, name: str) -> Response:
        self.actor.require_administrator()
        return self.present(services.change_folder(actor=self.actor, folder=self.get_object(), **self.validated()))

    def destroy(self, request: Request, name: str) -> Response:
        self.actor.require_administrator()
        services.delete_folder(actor=self.actor, folder=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=None, responses=api.VerdictSerializer)
    @action(detail=True, methods=["post"])
    def test(self, request: Request, name: str) -> Response:
        self.actor.require_administrator()
        test = services.test_connection(actor=self.actor, folder=self.get_object())
        return Response(api.VerdictSerializer(test).data)


router = SimpleRouter()
router.register("folders", FolderViewSet)
urlpatterns = router.urls
