from typing import Any

from django.contrib.auth.password_validation import validate_password
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.fields import empty
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.routers import SimpleRouter

from apps.accounts import services
from apps.accounts.credentials import require_unrestricted
from apps.accounts.models import ApiKey, Team, User, pipelines_visible_to
from apps.core import api
from apps.core.actors import SYSTEM


def teams_field() -> serializers.SlugRelatedField[Team]:
    return serializers.SlugRelatedField(slug_field="name", queryset=Team.objects.all(), many=True, required=False)


def users_field() -> serializers.SlugRelatedField[User]:
    return serializers.SlugRelatedField(slug_field="username", queryset=User.objects.all(), many=True, required=False)


class TeamSerializer(api.ModelSerializer):
    class Meta:
        model = Team
        fields = ["name", "company_group"]


class UserSerializer(api.ModelSerializer):
    teams = teams_field()
    is_administrator = serializers.BooleanField(source="is_superuser", required=False)
    password = serializers.CharField(write_only=True, required=False, validators=[validate_password])

    class Meta:
        model = User
        fields = ["username", "email", "first_name", "last_name", "teams", "is_active", "is_administrator", "password"]


class VisiblePipelineField(serializers.SlugRelatedField[Any]):
    """Looks among what the caller can see, so that an error tells nothing about the rest."""

    def get_queryset(self) -> QuerySet[Any]:
        return pipelines_visible_to(self.context["request"].auth)


class PipelinesField(serializers.ManyRelatedField):
    def get_value(self, dictionary: Any) -> Any:
        # A form that leaves the field out would otherwise pass for an empty list.
        return super().get_value(dictionary) if self.field_name in dictionary else empty


class KeySerializer(api.ModelSerializer):
    user = serializers.CharField(required=False, help_text="A username. By default, the caller.")
    pipelines = PipelinesField(
        VisiblePipelineField(slug_field="slug", queryset=pipelines_visible_to(SYSTEM)),
        required=False,
        allow_null=True,
        help_text="With null, every pipeline that the user can see.",
    )
    arguments = api.ObjectField(required=False)
    state = serializers.ChoiceField(ApiKey.State.choices, read_only=True)

    class Meta:
        model = ApiKey
        fields = [
            *("id", "user", "name", "hint", "pipelines", "expires_at", "is_service", "arguments"),
            *("state", "created_at", "last_used_at", "revoked_at"),
        ]

    def validate_user(self, username: str) -> User:
        request = self.context["request"]
        if username != request.user.username:
            request.auth.require_administrator()
        if (user := User.objects.filter(username=username).first()) is None:
            raise serializers.ValidationError(_("There is no such user."))
        return user

    def validate_pipelines(self, pipelines: list[Any] | None) -> list[Any] | None:
        if pipelines == []:
            raise serializers.ValidationError(_("Name at least one pipeline, or send null for all of them."))
        return pipelines

    def to_representation(self, key: ApiKey) -> dict[str, Any]:
        return super().to_representation(key) | ({} if key.is_limited else {"pipelines": None})


class NewKeySerializer(KeySerializer):
    key = serializers.CharField(read_only=True, help_text="Shown this once.")

    class Meta(KeySerializer.Meta):
        fields = [*KeySerializer.Meta.fields, "key"]


class TeamViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, api.AdministratorViewSet):
    queryset = Team.objects.all()
    serializer_class = TeamSerializer
    lookup_field = "name"
    lookup_value_regex = ".+"  # a company's groups may have slashes in their names

    def create(self, request: Request) -> Response:
        return self.present(services.create_team(actor=self.actor, **self.validated()), status.HTTP_201_CREATED)

    def partial_update(self, request: Request, name: str) -> Response:
        return self.present(services.change_team(actor=self.actor, team=self.get_object(), **self.validated()))

    def destroy(self, request: Request, name: str) -> Response:
        services.delete_team(actor=self.actor, team=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


class UserViewSet(mixins.ListModelMixin, mixins.RetrieveModelMixin, api.AdministratorViewSet):
    queryset = User.objects.prefetch_related("teams")
    serializer_class = UserSerializer
    lookup_field = "username"

    def create(self, request: Request) -> Response:
        return self.present(services.create_user(actor=self.actor, **self.validated()), status.HTTP_201_CREATED)

    def partial_update(self, request: Request, username: str) -> Response:
        return self.present(services.change_user(actor=self.actor, user=self.get_object(), **self.validated()))


class KeyViewSet(mixins.ListModelMixin, api.ViewSet):
    queryset = ApiKey.objects.none()
    serializer_class = KeySerializer
    lookup_value_regex = r"\d{1,18}"

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        require_unrestricted(self.actor)

    def get_queryset(self) -> QuerySet[ApiKey]:
        return ApiKey.objects.visible_to(self.actor).select_related("user").prefetch_related("pipelines")

    @extend_schema(responses={201: NewKeySerializer})
    def create(self, request: Request) -> Response:
        key, secret = services.create_key(actor=self.actor, **{"user": request.user, **self.validated()})
        return Response({**self.get_serializer(key).data, "key": secret}, status.HTTP_201_CREATED)

    def partial_update(self, request: Request, pk: str) -> Response:
        return self.present(services.change_key(actor=self.actor, key=self.get_object(), **self.validated()))

    def destroy(self, request: Request, pk: str) -> Response:
        """Revoke the key."""
        services.revoke_key(actor=self.actor, key=self.get_object())
        return Response(status=status.HTTP_204_NO_CONTENT)


router = SimpleRouter()
router.register("teams", TeamViewSet)
router.register("users", UserViewSet)
router.register("keys", KeyViewSet)
urlpatterns = router.urls
