from decimal import Decimal
from typing import Any

from django.contrib import admin
from django.db.models import F, QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import URLPattern
from django.utils.decorators import method_decorator
from django.utils.formats import number_format
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from apps.console.admin_base import Section, edits_a_pipeline
from apps.console.llm.base import OwnPagesAdmin, show
from apps.core.actors import actor_of
from apps.llm import catalogue, expiry
from apps.llm.models import MILLION, Catalogue, CatalogueModel, CatalogueModelQuerySet

CAPACITY = ["name", "context", "longest_answer", "input", "output"]
VIEWS: dict[str, tuple[Any, Any, list[str]]] = {
    "changelist": (_("Capacity"), CatalogueModelQuerySet.listed, [*CAPACITY, "supports_tools"]),
    "structured": (_("Structured output"), CatalogueModelQuerySet.structured, [*CAPACITY, "supports_tools"]),
    "expiring": (_("Expiry dates"), CatalogueModelQuerySet.expiring, ["name", "expiration_date", *CAPACITY[1:]]),
}


def _view_name(request: HttpRequest) -> str:
    name = (request.resolver_match and request.resolver_match.url_name) or ""
    return name.rpartition("_")[2]


def _tokens(count: int | None) -> str | None:
    return None if count is None else number_format(count, force_grouping=True)


def _price(price: Decimal | None) -> str | None:
    if price is None:
        return None
    amount = round(price * MILLION, 4)
    return number_format(amount, 2 if amount == round(amount, 2) else 4)


@admin.register(CatalogueModel)
class CatalogueAdmin(OwnPagesAdmin):
    section, position = Section.MODELS, 30
    introduction = _("What OpenRouter offers. Sizes are in tokens, and prices in USD for a million tokens.")
    search_fields = ["name", "title"]
    list_display_links = None
    list_per_page = 100
    change_list_template = "console/llm/catalogue.html"

    def get_urls(self) -> list[URLPattern]:
        return [
            *super().get_urls(),
            self.route("structured/", self.changelist_view, "structured"),
            self.route("expiring/", self.changelist_view, "expiring"),
            self.route("refresh/", self.refresh_view, "refresh"),
        ]

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return edits_a_pipeline(request)

    def get_queryset(self, request: HttpRequest) -> QuerySet[CatalogueModel]:
        models: QuerySet[CatalogueModel] = VIEWS[_view_name(request)][1](CatalogueModel.objects.all())
        return models

    def get_ordering(self, request: HttpRequest) -> Any:
        return ["expiration_date", "name"] if _view_name(request) == "expiring" else ["name"]

    def get_list_display(self, request: HttpRequest) -> Any:
        return VIEWS[_view_name(request)][2]

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        is_administrator = actor_of(request).is_administrator
        context = {
            "views": [(f"admin:llm_cataloguemodel_{name}", label) for name, (label, *_rest) in VIEWS.items()],
            "catalogue": Catalogue.get(),
            "has_source": catalogue.source() is not None,
            "is_administrator": is_administrator,
            # They name the agents of every pipeline.
            "threats": expiry.threats() if is_administrator else [],
        }
        return super().changelist_view(request, context)

    @method_decorator(require_POST)
    def refresh_view(self, request: HttpRequest) -> HttpResponse:
        show(request, lambda: catalogue.refresh_catalogue(actor=actor_of(request)))
        return redirect("admin:llm_cataloguemodel_changelist")

    @admin.display(description=_("context"), ordering=F("context_length").asc(nulls_first=True))
    def context(self, model: CatalogueModel) -> str | None:
        return _tokens(model.context_length)

    @admin.display(description=_("longest answer"), ordering=F("max_output_tokens").asc(nulls_first=True))
    def longest_answer(self, model: CatalogueModel) -> str | None:
        return _tokens(model.max_output_tokens)

    @admin.display(description=_("input price"), ordering=F("input_price").asc(nulls_last=True))
    def input(self, model: CatalogueModel) -> str | None:
        return _price(model.input_price)

    @admin.display(description=_("output price"), ordering=F("output_price").asc(nulls_last=True))
    def output(self, model: CatalogueModel) -> str | None:
        return _price(model.output_price)
