from typing import Any

from django.contrib import admin
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _

from apps.console.admin_base import Section, ServiceAdmin, edits_a_pipeline
from apps.core.actors import Actor
from apps.llm import services
from apps.llm.models import Price


@admin.register(Price)
class PriceAdmin(ServiceAdmin):
    section, position = Section.MODELS, 25
    introduction = _("Limits on cost need a price. Enter those that HNS cannot find; 0 for a model that costs nothing.")
    add_label = _("Add a price")
    fields = ["provider", "model", "input_price", "output_price"]
    list_display = ["model", "provider", "input_price", "output_price"]
    list_select_related = ["provider"]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return edits_a_pipeline(request)

    def create(self, actor: Actor, values: dict[str, Any]) -> Price:
        return services.enter_price(actor=actor, **values)

    def change(self, actor: Actor, instance: Price, values: dict[str, Any]) -> Price:
        return services.change_price(actor=actor, price=instance, **values)

    def delete(self, actor: Actor, instance: Price) -> None:
        services.delete_price(actor=actor, price=instance)
