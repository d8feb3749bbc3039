from collections.abc import Callable
from functools import cached_property
from typing import Any

from django.db.models import QuerySet
from django.urls import path
from drf_spectacular.utils import extend_schema, inline_serializer
from rest_framework import mixins, serializers, status
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from apps.core import api
from apps.llm import bounds, catalogue, exports, services, testing
from apps.llm.models import MODEL_LENGTH, Catalogue, CatalogueModel, DefaultModel, Price, Profile, Provider, model_name
from apps.llm.resolution import Resolver
from apps.llm.rights import require_chooser


class ProviderSerializer(api.ModelSerializer):
    kind = serializers.ChoiceField(Provider.Kind.choices)
    api_key = serializers.CharField(
        write_only=True,
        required=False,
        allow_blank=True,
        allow_null=True,
        help_text="Never shown again. Left out or empty, the stored one is kept; null removes it.",
    )
    has_key = serializers.BooleanField(read_only=True)

    class Meta:
        model = Provider
        fields = ["name", "kind", "base_url", "api_key", "has_key"]

    def to_representation(self, instance: Provider) -> dict[str, Any]:
        shown: dict[str, Any] = super().to_representation(instance)
        if not self.context["view"].actor.is_administrator:
            del shown["base_url"]
        return shown


class TestSerializer(api.Strict):
    model = serializers.CharField(
        required=False, max_length=MODEL_LENGTH, validators=[model_name], help_text="By default, one that is in use."
    )


class PriceSerializer(api.ModelSerializer):
    provider = serializers.SlugRelatedField("name", queryset=Provider.objects.all())

    class Meta:
        model = Price
        fields = ["id", "provider", "model", "input_price", "output_price"]


class ProfileSerializer(api.ModelSerializer):
    provider = serializers.SlugRelatedField("name", queryset=Provider.objects.all(), allow_null=True, required=False)
    problem = serializers.SerializerMethodField(help_text="Why its model is outside its floor or ceilings, if it is.")

    class Meta:
        model = Profile
        fields = [
            *("name", "provider", "model", "temperature"),
            *("min_context", "max_input_price", "max_output_price", "problem"),
        ]

    @cached_property
    def _resolver(self) -> Resolver:
        return Resolver()

    def get_problem(self, profile: Profile) -> str:
        return str(bounds.problem_of(profile, self._resolver) or "")


class DefaultModelSerializer(api.ModelSerializer):
    provider = serializers.SlugRelatedField(
        "name", queryset=Provider.objects.all(), allow_null=True, help_text="Null only while there is none."
    )

    class Meta:
        model = DefaultModel
        fields = ["provider", "model", "temperature"]


class CatalogueStateSerializer(serializers.Serializer[Any]):
    refreshed_at = serializers.DateTimeField(allow_null=True)
    problem = api.NoteField(help_text="Why the last refresh failed, if it did.")
    models = serializers.SerializerMethodField(help_text="How many are listed.")

    def get_models(self, state: Catalogue) -> int:
        return CatalogueModel.objects.listed().count()


class ModelsViewSet(api.ViewSet):
    """Editors read, and administrators change."""

    lookup_field = "name"

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        require_chooser(self.actor)
        if request.method not in ("GET", "HEAD"):
            self.actor.require_administrator()


class ProviderViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ModelsViewSet):
    queryset = Provider.objects.all()
    serializer_class = ProviderSerializer

    def create(self, request: Request) -> Response:
        return self.present(services.declare_provider(actor=self.actor, **self.validated()), status.HTTP_201_CREATED)

    def partial_update(self, request: Request, name: str) -> Response:
        return self.present(services.change_provider(actor=self.actor, provider=self.get_object(), **self.validated()))

    def destroy(self, request: Request, name: str) -> Response:
        services.delete_provider(actor=self.actor, provider=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)

    @extend_schema(request=TestSerializer, responses=api.VerdictSerializer)
    @action(detail=True, methods=["post"])
    def test(self, request: Request, name: str) -> Response:
        """Try the address and the key, and have a model call a tool, which is paid for."""
        provider = self.get_object()
        outcome = testing.try_provider(actor=self.actor, provider=provider, **self.validated(TestSerializer))
        return Response(api.VerdictSerializer(outcome).data)


class PriceViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ModelsViewSet):
    queryset: QuerySet[Price] = Price.objects.select_related("provider")
    serializer_class = PriceSerializer
    lookup_field = "pk"
    lookup_value_regex = r"\d{1,18}"

    def create(self, request: Request) -> Response:
        return self.present(services.enter_price(actor=self.actor, **self.validated()), status.HTTP_201_CREATED)

    def partial_update(self, request: Request, pk: str) -> Response:
        return self.present(services.change_price(actor=self.actor, price=self.get_object(), **self.validated()))

    def destroy(self, request: Request, pk: str) -> Response:
        services.delete_price(actor=self.actor, price=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


class ProfileViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, ModelsViewSet):
    queryset: QuerySet[Profile] = Profile.objects.select_related("provider")
    serializer_class = ProfileSerializer

    def create(self, request: Request) -> Response:
        return self.present(services.create_profile(actor=self.actor, **self.validated()), status.HTTP_201_CREATED)

    def partial_update(self, request: Request, name: str) -> Response:
        return self.present(services.change_profile(actor=self.actor, profile=self.get_object(), **self.validated()))

    def destroy(self, request: Request, name: str) -> Response:
        services.delete_profile(actor=self.actor, profile=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


class DefaultModelViewSet(ModelsViewSet):
    serializer_class = DefaultModelSerializer

    def retrieve(self, request: Request) -> Response:
        """The model of the agents whose mode is `dynamic`."""
        return self.present(DefaultModel.get())

    def partial_update(self, request: Request) -> Response:
        return self.present(services.change_default_model(actor=self.actor, **self.validated()))


class CatalogueViewSet(ModelsViewSet):
    serializer_class = CatalogueStateSerializer

    def retrieve(self, request: Request) -> Response:
        """When the catalogue was last refreshed."""
        return self.present(Catalogue.get())

    @extend_schema(request=None, responses=api.VerdictSerializer)
    def refresh(self, request: Request) -> Response:
        """Read OpenRouter's list now. If that fails, the last catalogue stays."""
        return Response(api.VerdictSerializer(catalogue.refresh_catalogue(actor=self.actor)).data)


def _served(view: exports.View) -> Callable[..., Any]:
    name = view.file_name.removesuffix(".json")
    fields = {"refreshed_at": serializers.DateTimeField(allow_null=True), "models": view.serializer(many=True)}

    class DocumentViewSet(ModelsViewSet):
        @extend_schema(
            operation_id=f"catalogue_{name}",
            description="The same as the file of this name in HNS_CONFIG_DIRECTORY.",
            responses=inline_serializer(f"{name.title().replace('_', '')}Document", fields),
        )
        def retrieve(self, request: Request) -> Response:
            return Response(view.document())

    return DocumentViewSet.as_view({"get": "retrieve"})


router = SimpleRouter()
router.register("providers", ProviderViewSet)
router.register("prices", PriceViewSet)
router.register("profiles", ProfileViewSet)
urlpatterns = [
    *router.urls,
    path("default-model/", DefaultModelViewSet.as_view({"get": "retrieve", "patch": "partial_update"})),
    path("catalogue/", CatalogueViewSet.as_view({"get": "retrieve"})),
    path("catalogue/refresh/", CatalogueViewSet.as_view({"post": "refresh"})),
    *(path(f"catalogue/{view.file_name}", _served(view)) for view in exports.VIEWS),
]
