from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.urls import path
from django.utils.translation import gettext as _
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, status
from rest_framework.authentication import BaseAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.reverse import reverse
from rest_framework.routers import SimpleRouter

from apps.agents.manifest import document, services
from apps.agents.manifest.models import Entry, Manifest, Scan
from apps.core import api
from apps.core.actors import Actor
from apps.folders.models import Folder
from apps.llm.models import Mode


class ManifestEntrySerializer(serializers.Serializer[Any]):
    key = serializers.CharField()
    path = serializers.CharField()
    state = serializers.ChoiceField(Entry.State.choices)
    problem = api.NoteField(help_text="Why its files could not be used when they were last read.")
    remark = api.NoteField()


class ManifestSerializer(api.Strict):
    folder = serializers.SlugRelatedField("name", queryset=Folder.objects.all(), allow_null=True)
    has_webhook_key = serializers.BooleanField(read_only=True)
    agents = ManifestEntrySerializer(many=True, read_only=True)


class ManifestAgentSerializer(serializers.Serializer[Any]):
    dossier = serializers.CharField(help_text="Its folder, beneath base_path.")
    mode = serializers.ChoiceField(Mode.choices, allow_null=True)
    model_resolved = serializers.CharField(allow_null=True, help_text="Null for a shell.")


class AgentsDocumentSerializer(serializers.Serializer[Any]):
    base_path = serializers.CharField(allow_null=True)
    directions = serializers.DictField(child=serializers.CharField())
    agents = serializers.DictField(child=ManifestAgentSerializer())


class WebhookKeySerializer(serializers.Serializer[Any]):
    key = serializers.CharField(help_text="Shown this once.")


class FindingSerializer(serializers.Serializer[Any]):
    path = serializers.CharField()
    message = api.NoteField()


class ScanStateSerializer(serializers.Serializer[Any]):
    id = serializers.IntegerField()
    status = serializers.ChoiceField(Scan.Status.choices)


class ScanSerializer(ScanStateSerializer):
    url = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField()
    asked_by = serializers.CharField()
    message = api.NoteField()
    problems = FindingSerializer(many=True)
    left_out = FindingSerializer(many=True)

    def get_url(self, scan: Scan) -> str:
        return reverse("api:scan-detail", [scan.pk], request=self.context["request"])


FOLLOWED_SCAN = {200: ScanSerializer, 202: ScanSerializer}


class ManifestViewSet(api.AdministratorViewSet):
    serializer_class = ManifestSerializer

    def retrieve(self, request: Request) -> Response:
        """The folder that holds agents, and the state of each."""
        manifest = Manifest.get()
        return self.present(
            {"folder": manifest.folder, "has_webhook_key": bool(manifest.webhook_digest), "agents": Entry.objects.all()}
        )

    def partial_update(self, request: Request) -> Response:
        """Choose the folder, which queues a scan."""
        if values := self.validated():
            services.choose_folder(actor=self.actor, **values)
        return self.retrieve(request)

    @extend_schema(operation_id="manifest_agents_json", responses=AgentsDocumentSerializer)
    def agents_json(self, request: Request) -> Response:
        return Response(document.agents_json())

    @extend_schema(request=None, responses={201: WebhookKeySerializer})
    def replace_key(self, request: Request) -> Response:
        """Make the webhook's key. The former one stops working."""
        return Response({"key": services.replace_webhook_key(actor=self.actor)}, status.HTTP_201_CREATED)

    @extend_schema(responses={204: None})
    def revoke_key(self, request: Request) -> Response:
        services.revoke_webhook_key(actor=self.actor)
        return Response(status=status.HTTP_204_NO_CONTENT)


class ScanViewSet(mixins.ListModelMixin, api.AdministratorViewSet):
    queryset = Scan.objects.all()
    serializer_class = ScanSerializer
    lookup_value_regex = r"\d{1,18}"

    @extend_schema(request=None, parameters=[api.WAIT], responses=FOLLOWED_SCAN)
    def create(self, request: Request) -> Response:
        seconds = api.seconds_to_wait(request)
        return api.follow(services.request_scan(actor=self.actor), ScanSerializer, request, seconds)

    @extend_schema(parameters=[api.WAIT], responses=FOLLOWED_SCAN)
    def retrieve(self, request: Request, pk: str) -> Response:
        return api.follow(self.get_object(), ScanSerializer, request, api.seconds_to_wait(request))


class WebhookAuthentication(BaseAuthentication):
    def authenticate(self, request: Request) -> tuple[AnonymousUser, Actor]:
        scheme, _space, key = request.headers.get("Authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not services.is_webhook_key(key.strip()):
            raise AuthenticationFailed(_("Send the webhook's key, as Authorization: Bearer followed by the key."))
        return AnonymousUser(), services.WEBHOOK

    def authenticate_header(self, request: Request) -> str:
        return "Bearer"


class WebhookScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = WebhookAuthentication
    name = "manifestWebhookKey"

    def get_security_definition(self, auto_schema: Any) -> dict[str, str]:
        return {"type": "http", "scheme": "bearer"}


class WebhookViewSet(api.ViewSet):
    authentication_classes = [WebhookAuthentication]
    permission_classes = []
    serializer_class = ScanStateSerializer

    @extend_schema(request=None, responses={202: ScanStateSerializer})
    def create(self, request: Request) -> Response:
        """Ask for a scan, with the webhook's own key. The body is not read."""
        return self.present(services.request_scan(actor=self.actor), status.HTTP_202_ACCEPTED)


router = SimpleRouter()
router.register("manifest/scans", ScanViewSet)
urlpatterns = [
    *router.urls,
    path("manifest/", ManifestViewSet.as_view({"get": "retrieve", "patch": "partial_update"})),
    path(f"manifest/{document.FILE_NAME}", ManifestViewSet.as_view({"get": "agents_json"})),
    path("manifest/webhook-key/", ManifestViewSet.as_view({"post": "replace_key", "delete": "revoke_key"})),
    path("manifest/webhook/", WebhookViewSet.as_view({"post": "create"}), name="manifest-webhook"),
]
