"""Nodes and their import log in the admin."""

from collections.abc import Iterable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect
from django.template.loader import render_to_string
from django.urls import URLPattern, path
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.console import consequences
from apps.console.admin_base import ReadOnlyAdmin, Section, ServiceAdmin, edits_a_pipeline
from apps.console.boxes import badge
from apps.console.nodes import actions, audiences, data, filters, kinds, trying
from apps.console.nodes.forms import NewNodeForm, NodeForm, sections
from apps.console.nodes.overview import overview
from apps.console.nodes.pages import render_page
from apps.console.upload.outcome import outcome_context
from apps.core.actors import Actor, actor_of
from apps.datasets import nodes, updates
from apps.datasets.models import DataVersion, Import, Node

ROUTES = [
    ("import/", actions.import_file, "import"),
    ("imports/<int:import_id>/retry/", actions.retry_import, "retry_import"),
    ("retry-update/", actions.retry_update, "retry_update"),
    ("allow-package/", actions.allow_package, "allow_package"),
    ("check/", actions.check_now, "check"),
    ("folders/<int:folder_id>/", actions.folder_files, "files"),
    ("versions/<int:number>/make-current/", actions.make_current, "make_current"),
    ("versions/<int:number>/decline/", actions.decline, "decline"),
    ("versions/<int:number>/schedule/", actions.move, "move"),
    ("versions/<int:number>/withdraw/", actions.withdraw, "withdraw"),
    ("versions/<int:number>/file/", actions.download, "download"),
    ("versions/<int:number>/files/<slug:kind>/", actions.download, "download"),
    ("versions/<int:number>/files/<slug:kind>/use/", actions.use_file_again, "use_file"),
    ("files/<slug:kind>/", kinds.kind_page, "feed"),
    ("files/<slug:kind>/folders/<int:folder_id>/", actions.folder_files, "files"),
    ("try/", trying.first_tool, "try"),
    ("audiences/", audiences.who_sees_what, "audiences"),
    ("data/", data.rows, "data"),
    ("changes/", data.what_changed, "changes"),
    ("answers/", data.answers, "answers"),
]


@admin.register(Node)
class NodeAdmin(ServiceAdmin):
    section, position = Section.BUILD, 20
    introduction = _("A node puts one package to work for one pipeline, with its own data.")
    add_label = _("Add a node")
    list_display = ["slug", "pipeline", "runs", "current_data", "shown_state"]
    list_filter = [filters.PipelineFilter]
    search_fields = ["slug", "pipeline__name", "package__name"]
    ordering = ["pipeline__name", "slug"]
    add_form_template = "console/nodes/add.html"
    change_form_template = "console/nodes/node.html"
    view_on_site = False

    def get_queryset(self, request: HttpRequest) -> QuerySet[Node]:
        return Node.objects.editable_by(actor_of(request)).with_state()

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return edits_a_pipeline(request)

    has_add_permission = has_change_permission = has_delete_permission = has_view_permission

    def get_urls(self) -> list[URLPattern]:
        protect = self.admin_site.admin_view
        return [
            path("try/<slug:pipeline>/<str:tool>/", protect(trying.try_tool), name="try_tool"),
            *(
                path(f"<int:node_id>/{route}", protect(view), name=f"datasets_node_{name}")
                for route, view, name in ROUTES
            ),
            *super().get_urls(),
        ]

    def get_fieldsets(self, request: HttpRequest, obj: Any = None) -> Any:
        groups = sections(obj) if obj else [(None, NewNodeForm.Meta.fields)]
        return [(title, {"fields": names}) for title, names in groups]

    def get_form(self, request: HttpRequest, obj: Any = None, change: bool = False, **kwargs: Any) -> Any:
        return super().get_form(request, obj, change, form=NodeForm if obj else NewNodeForm, **kwargs)

    def formfield_for_dbfield(self, db_field: Any, request: HttpRequest, **kwargs: Any) -> Any:
        """Plain widgets, without the stock links to related objects, and no choice that the actor may not see."""
        if db_field.is_relation:
            related = db_field.related_model.objects
            if scope := getattr(related, "editable_by", None) or getattr(related, "visible_to", None):
                kwargs["queryset"] = scope(actor_of(request))
        return db_field.formfield(**kwargs)

    def render_change_form(self, request: HttpRequest, context: dict[str, Any], *args: Any, **kwargs: Any) -> Any:
        if node := context["original"]:
            context |= overview(request, node.pk)
        return super().render_change_form(request, context, *args, **kwargs)

    def create(self, actor: Actor, values: dict[str, Any]) -> Node:
        return nodes.create_node(actor=actor, **values | {"slug": values["slug"] or values["package"].name})

    def submit(self, request: HttpRequest, form: forms.ModelForm[Any], change: bool) -> Any:
        if not isinstance(form, NodeForm):
            return super().submit(request, form, change)
        actor, obj, values = actor_of(request), form.instance, form.changes()
        package = values.pop("package", None)
        nodes.change_node(actor=actor, node=obj, **values)
        if package:
            updates.choose_package(actor=actor, node=obj, package=package)
        return obj

    def delete(self, actor: Actor, instance: Node) -> None:
        nodes.delete_node(actor=actor, node=instance)

    def consequences(self, request: HttpRequest, instance: Node) -> Iterable[str]:
        return consequences.without_source(instance.pipeline, instance.source_key)

    def get_deleted_objects(self, objs: Any, request: HttpRequest) -> Any:
        # The stock collector would read and name every version and import, one query each.
        counts = {
            str(model._meta.verbose_name_plural): model.objects.filter(node__in=objs).count()
            for model in (DataVersion, Import)
        }
        return [str(node) for node in objs], counts, set(), []

    def response_add(self, request: HttpRequest, obj: Node, post_url_continue: str | None = None) -> HttpResponse:
        messages.success(request, gettext("The node is added. Import a file, or choose a folder for it to follow."))
        return redirect(obj)

    def response_change(self, request: HttpRequest, obj: Node) -> HttpResponse:
        messages.success(request, gettext("The settings are saved."))
        return redirect(obj)

    @admin.display(description=_("package"), ordering="package__name")
    def runs(self, node: Node) -> str:
        return str(node.package_version or node.package)

    @admin.display(description=_("current version"), ordering="current__imported_at")
    def current_data(self, node: Node) -> str:
        return render_to_string("console/nodes/current_cell.html", {"version": node.current})

    @admin.display(description=_("state"))
    def shown_state(self, node: Node) -> str:
        return badge(node.state.tone, str(node.state.label))


@admin.register(Import)
class ImportAdmin(ReadOnlyAdmin):
    section, position = Section.ACTIVITY, 10
    introduction = _("Each file handed in or found in a folder, and what became of it.")
    list_display = ["file_or_kind", "created_at", "node", "shown_outcome", "version_number", "user"]
    list_filter = [filters.NodePipelineFilter, filters.NodeFilter, "result"]
    list_select_related = ["node__pipeline", "user"]
    search_fields = ["file_name", "user__username"]

    def get_queryset(self, request: HttpRequest) -> QuerySet[Import]:
        imports: QuerySet[Import] = Import.objects.filter(node__in=Node.objects.editable_by(actor_of(request)))
        return imports.defer("report", "problems", "log")

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return edits_a_pipeline(request)

    def change_view(self, request: HttpRequest, object_id: str, *args: Any, **kwargs: Any) -> HttpResponse:
        run = get_object_or_404(self.get_queryset(request).defer(None), pk=object_id if object_id.isdecimal() else 0)
        return render_page(request, "import", **outcome_context(run))

    @admin.display(description=_("file"), ordering="file_name")
    def file_or_kind(self, run: Import) -> str:
        return str(run)

    @admin.display(description=_("outcome"), ordering="result")
    def shown_outcome(self, run: Import) -> str:
        return badge(run.outcome, str(run.outcome.label))
