"""Admin pages that leave every change to a service, and every right to the actor."""

from collections import Counter
from collections.abc import Callable, Iterable
from itertools import groupby, islice
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.contrib.admin.utils import unquote
from django.contrib.admin.views.main import PAGE_VAR, ChangeList
from django.core.exceptions import PermissionDenied
from django.db import DEFAULT_DB_ALIAS, models, transaction
from django.db.models.deletion import Collector
from django.http import Http404, HttpRequest, HttpResponse, HttpResponseRedirect
from django.shortcuts import get_object_or_404
from django.template.response import TemplateResponse
from django.urls import URLPattern, path
from django.utils.decorators import method_decorator
from django.utils.functional import Promise
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.text import capfirst
from django.utils.translation import gettext_lazy as _

from apps.console.forms.refusals import refusal_on
from apps.console.forms.stamps import StampedForm, locked_when_posted, require_seal, seal
from apps.core.actors import Actor, actor_of
from apps.core.errors import Refused
from apps.core.models import AuditEntry
from apps.pipelines.models import Pipeline

HISTORY_LENGTH = 200


def edits_a_pipeline(request: HttpRequest) -> bool:
    actor = actor_of(request)
    if "edits_a_pipeline" not in vars(request):  # the admin asks many times a page
        vars(request)["edits_a_pipeline"] = actor.is_administrator or Pipeline.objects.editable_by(actor).exists()
    return bool(vars(request)["edits_a_pipeline"])


class Section(models.TextChoices):
    """The headings of the navigation, in order."""

    BUILD = "build", _("Build")
    SOURCES = "sources", _("Sources")
    MODELS = "models", _("Models")
    ACTIVITY = "activity", _("Activity")
    PEOPLE = "people", _("People")
    SETTINGS = "settings", _("Settings")


class Checklist(forms.CheckboxSelectMultiple):
    """Boxes to tick, under a search field once they are too many to take in at a glance."""

    LONGEST_UNSEARCHED = 10

    def render(self, *args: Any, **kwargs: Any) -> SafeString:
        search = format_html('<input type="search" aria-label="{0}" placeholder="{0}">', _("Search"))
        is_long = len(list(self.choices)) > self.LONGEST_UNSEARCHED
        boxes = super().render(*args, **kwargs)
        return format_html('<div class="checklist">{}{}</div>', search if is_long else "", boxes)


def edited_pipeline(request: HttpRequest, pk: int) -> Pipeline:
    return get_object_or_404(Pipeline.objects.editable_by(actor_of(request)), pk=pk)


class ReadOnlyAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    """For administrators, unless `open_to_editors`; `get_queryset` must then narrow the rows to the actor's."""

    open_to_editors = False
    # Where its list stands in the navigation. None keeps it out.
    section: Section | None = Section.SOURCES
    position = 50
    # The sentence under its list's title.
    introduction: str | Promise = ""
    actions: Any = None
    show_facets = admin.ShowFacets.NEVER
    view_on_site = False

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.has_view_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.open_to_editors or actor_of(request).is_administrator

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def route(self, pattern: str, view: Callable[..., Any], name: str) -> URLPattern:
        """A page of this model's own, for `get_urls`. It is named like Django's: admin:<app>_<model>_<name>."""
        return path(
            pattern, self.admin_site.admin_view(view), name=f"{self.opts.app_label}_{self.opts.model_name}_{name}"
        )

    def find(self, request: HttpRequest, object_id: str | int) -> Any:
        """The object, if this user may see it."""
        if not self.has_view_permission(request):
            raise PermissionDenied
        if (found := self.get_object(request, unquote(str(object_id)))) is None:
            raise Http404
        return found

    def page(self, request: HttpRequest, template: str, **context: Any) -> TemplateResponse:
        return TemplateResponse(
            request, template, {**self.admin_site.each_context(request), "opts": self.opts, **context}
        )

    def changelist_view(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        return super().changelist_view(
            request, {"title": capfirst(self.opts.verbose_name_plural), **(extra_context or {})}
        )

    def history_view(self, request: HttpRequest, object_id: str, extra_context: Any = None) -> HttpResponse:
        """The object's lines of the audit log. They quote its settings, so they are for those who may change it."""
        subject = self.find(request, object_id)
        entries = AuditEntry.objects.filter(subject_type=self.opts.label_lower, subject_id=str(subject.pk))
        may_read = actor_of(request).is_administrator or self.has_change_permission(request, subject)
        return self.page(
            request,
            "console/history.html",
            title=_("History"),
            original=subject,
            entries=entries[:HISTORY_LENGTH] if may_read else [],
        )


class UncountedList(ChangeList):
    """Pages of newer and older rows. Counting a log would cost more with every day that it grows."""

    def get_results(self, request: HttpRequest) -> None:
        number = min(max(self.page_num, 1), 10**9)
        start = (number - 1) * self.list_per_page
        rows = list(self.queryset[start : start + self.list_per_page + 1])
        self.result_list = rows[: self.list_per_page]
        self.result_count = self.full_result_count = len(self.result_list)
        self.show_full_result_count = self.show_admin_actions = self.can_show_all = self.multi_page = False
        self.newer_url = self.get_query_string({PAGE_VAR: number - 1}) if number > 1 else ""
        self.older_url = self.get_query_string({PAGE_VAR: number + 1}) if len(rows) > self.list_per_page else ""


class LogAdmin(ReadOnlyAdmin):
    """A list that only grows, newest first."""

    section: Section | None = Section.ACTIVITY
    change_list_template = "console/log.html"
    list_per_page = 50
    sortable_by = ()

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[ChangeList]:
        return UncountedList


class ServiceForm(StampedForm, forms.ModelForm[Any]):
    """Valid only once its service has accepted it, so that the admin shows a refusal like any other error."""

    submit: Callable[[], Any]

    def is_valid(self) -> bool:
        if super().is_valid():
            with refusal_on(self), transaction.atomic():
                self.instance = self.submit()
        return not self.errors


class ServiceAdmin(ReadOnlyAdmin):
    """Subclasses call their services from `create`, `change` and `delete`. A refusal shows on the form."""

    # The list's button and the form's title. Django's "Add %(name)s" has no article, which French needs.
    add_label: str | Promise = ""

    def create(self, actor: Actor, values: dict[str, Any]) -> Any:
        raise NotImplementedError

    def change(self, actor: Actor, instance: Any, values: dict[str, Any]) -> Any:
        raise NotImplementedError

    def delete(self, actor: Actor, instance: Any) -> None:
        raise NotImplementedError

    def has_add_permission(self, request: HttpRequest) -> bool:
        return actor_of(request).is_administrator

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return actor_of(request).is_administrator

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return actor_of(request).is_administrator

    def consequences(self, request: HttpRequest, instance: Any) -> Iterable[str]:
        """What will stop working if it is deleted, for the page that asks."""
        return ()

    def submit(self, request: HttpRequest, form: forms.ModelForm[Any], change: bool) -> Any:
        """Hand a valid form to its service, and give back what was saved."""
        actor, values = actor_of(request), dict(form.cleaned_data)
        return self.change(actor, form.instance, values) if change else self.create(actor, values)

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        form_class = super().get_form(request, obj, change, **kwargs)
        return type(
            form_class.__name__, (ServiceForm, form_class), {"submit": lambda form: self.submit(request, form, change)}
        )

    def save_model(self, request: HttpRequest, obj: Any, form: Any, change: bool) -> None:
        """The service has saved it."""

    def save_related(self, request: HttpRequest, form: Any, formsets: Any, change: bool) -> None:
        """The service has saved the relations too."""

    def log_addition(self, *args: Any, **kwargs: Any) -> Any:
        """The service has written to the audit log, which stands in for Django's."""

    log_change = log_deletions = log_addition

    def delete_model(self, request: HttpRequest, obj: Any) -> None:
        require_seal(request, seal(*self.consequences(request, obj)))
        self.delete(actor_of(request), obj)

    def get_deleted_objects(
        self, objs: Any, request: HttpRequest
    ) -> tuple[list[Any], dict[str, int], set[str], list[str]]:
        """Django's own loads and names every row that would go, one query each, and wants the right to delete each."""
        collector, names = Collector(DEFAULT_DB_ALIAS, origin=objs), [str(obj) for obj in objs]
        try:
            collector.collect(objs)
        except (models.ProtectedError, models.RestrictedError) as error:
            users = sorted(error.args[1], key=lambda user: (user._meta.label, user.pk))
            first = (user for _, alike in groupby(users, type) for user in islice(alike, 10))
            return names, {}, set(), [f"{user} ({user._meta.verbose_name})" for user in first]
        counts = Counter({model: len(rows) for model, rows in collector.data.items()})
        for rows in collector.fast_deletes:
            counts[rows.model] += rows.count()
        for parent in self.opts.get_parent_list():
            del counts[parent]
        # The rows that join two tables mean nothing to users.
        shown = {str(m._meta.verbose_name_plural): n for m, n in counts.items() if n and not m._meta.auto_created}
        return names, shown, set(), []

    @method_decorator(locked_when_posted)
    def changeform_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        return super().changeform_view(request, *args, **kwargs)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        context |= {"show_save_and_add_another": False, "show_save_and_continue": False}
        if self.add_label and context["original"] is None:
            context["title"] = self.add_label
        return super().render_change_form(request, context, *args, **kwargs)

    def render_delete_form(self, request: HttpRequest, context: dict[str, Any]) -> HttpResponse:
        consequences = list(self.consequences(request, context["object"]))
        return super().render_delete_form(
            request, context | {"consequences": consequences, "seal": seal(*consequences)}
        )

    @method_decorator(locked_when_posted)
    def delete_view(self, request: HttpRequest, *args: Any, **kwargs: Any) -> HttpResponse:
        try:
            return super().delete_view(request, *args, **kwargs)
        except Refused as refusal:
            messages.error(request, str(refusal))
            return HttpResponseRedirect(request.path)
