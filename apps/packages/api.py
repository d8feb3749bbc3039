from collections.abc import Callable
from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from apps.accounts.api import users_field
from apps.core import api, files
from apps.packages import rights, samples, services
from apps.packages.models import Package, PackageVersion
from apps.packages.uploads import upload_package


class PackageSerializer(api.ModelSerializer):
    owners = users_field()

    class Meta:
        model = Package
        fields = ["name", "owners", "is_shared"]


class PackageVersionSerializer(api.ModelSerializer):
    name = serializers.CharField(source="package.name")
    sha256 = serializers.CharField()
    accepts = serializers.ListField(child=serializers.CharField())
    tools = serializers.ListField(child=serializers.DictField())
    files = serializers.DictField(source="kinds", help_text="What each kind of file accepts. An only kind is unnamed.")
    examples = serializers.SerializerMethodField(help_text="Those that ran on samples are for the package's owners.")

    class Meta:
        model = PackageVersion
        fields = [
            "name",
            "version",
            "sha256",
            "status",
            "title",
            "instructions",
            "accepts",
            "files",
            "tools",
            "examples",
            "uploaded_at",
        ]

    def get_examples(self, version: PackageVersion) -> list[dict[str, Any]]:
        return samples.examples_seen_by(self.context["request"].auth, version)


class UploadSerializer(api.FileSerializer):
    samples = serializers.ListField(
        child=serializers.FileField(), default=[], max_length=50, help_text="Files to try it on: one of each kind."
    )
    keeps_samples = serializers.BooleanField(default=False, help_text="Use its earlier samples for the other kinds.")


class DecisionSerializer(api.Strict):
    sha256 = serializers.CharField()
    comment = serializers.CharField(default="", allow_blank=True)


class AuthorViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, api.ViewSet):
    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        rights.require_author(self.actor)


class PackageViewSet(AuthorViewSet):
    queryset = Package.objects.none()
    serializer_class = PackageSerializer
    lookup_field = "name"

    def get_queryset(self) -> QuerySet[Package]:
        return Package.objects.visible_to(self.actor).prefetch_related("owners")

    @extend_schema(
        request={"multipart/form-data": UploadSerializer},
        responses={200: PackageVersionSerializer, 201: PackageVersionSerializer, 422: api.ErrorSerializer},
    )
    def create(self, request: Request) -> Response:
        """Upload a zip for approval. Content that is already there answers 200, with the version that it is."""
        values = self.validated(UploadSerializer)
        given = [samples.Sample(files.store(file), file.name) for file in values["samples"]]
        version, is_new = upload_package(
            actor=self.actor, content=values["file"], samples=given, keeps_samples=values["keeps_samples"]
        )
        body = PackageVersionSerializer(version, context=self.get_serializer_context()).data
        return Response(body, status.HTTP_201_CREATED if is_new else status.HTTP_200_OK)

    def partial_update(self, request: Request, name: str) -> Response:
        self.actor.require_administrator()
        return self.present(services.change_package(actor=self.actor, package=self.get_object(), **self.validated()))

    def destroy(self, request: Request, name: str) -> Response:
        services.delete_package(actor=self.actor, package=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


@extend_schema(parameters=[OpenApiParameter("name", str, OpenApiParameter.PATH)])
class PackageVersionViewSet(AuthorViewSet):
    queryset = PackageVersion.objects.none()
    serializer_class = PackageVersionSerializer
    lookup_field = "version"

    def get_queryset(self) -> QuerySet[PackageVersion]:
        package = Package.objects.visible_to(self.actor).get(name=self.kwargs["name"])
        return PackageVersion.objects.visible_to(self.actor).filter(package=package).prefetch_related("files")

    @extend_schema(request=DecisionSerializer)
    @action(detail=True, methods=["post"])
    def approve(self, request: Request, **kwargs: str) -> Response:
        return self._decide(services.approve_version)

    @extend_schema(request=DecisionSerializer)
    @action(detail=True, methods=["post"])
    def reject(self, request: Request, **kwargs: str) -> Response:
        return self._decide(services.reject_version)

    @extend_schema(request=DecisionSerializer)
    @action(detail=True, methods=["post"])
    def revoke(self, request: Request, **kwargs: str) -> Response:
        return self._decide(services.revoke_version)

    def _decide(self, service: Callable[..., None]) -> Response:
        self.actor.require_administrator()
        version = self.get_object()
        service(actor=self.actor, version=version, **self.validated(DecisionSerializer))
        return self.present(version)


router = SimpleRouter()
router.register("packages", PackageViewSet)
router.register(r"packages/(?P<name>[-\w]+)/versions", PackageVersionViewSet)
urlpatterns = router.urls
