from django.db.models import QuerySet
from rest_framework import serializers
from rest_framework.routers import SimpleRouter

from apps.core import api, logs
from apps.core.models import AuditEntry


class AuditEntrySerializer(api.ModelSerializer):
    description = api.NoteField()

    class Meta:
        model = AuditEntry
        fields = ["id", "at", "actor", "event", "subject_type", "subject_id", "subject", "description"]


class AuditFilters(logs.Filters):
    user = serializers.CharField(source="user__username", required=False, help_text="Who did it, by username.")
    event = serializers.CharField(required=False, help_text="Such as apikey.revoked.")
    subject_type = serializers.CharField(required=False, help_text="Such as accounts.user.")
    subject_id = serializers.CharField(required=False)


@logs.described_with(AuditFilters)
class AuditViewSet(logs.LogViewSet):
    queryset = AuditEntry.objects.none()
    serializer_class = AuditEntrySerializer
    filters = AuditFilters

    def get_queryset(self) -> QuerySet[AuditEntry]:
        self.actor.require_administrator()
        return AuditEntry.objects.all()


router = SimpleRouter()
router.register("audit", AuditViewSet)
urlpatterns = router.urls
