"""A node's settings. The fields come from the model, so that one added there appears on the page by itself."""

from typing import Any

from django import forms
from django.db.models import Q
from django.utils.html import format_html
from django.utils.translation import gettext_lazy as _

from apps.accounts.models import User
from apps.console.admin_base import Checklist
from apps.console.forms.stamps import StampedForm
from apps.datasets.models import Feed, Node
from apps.folders.models import Folder
from apps.packages.models import Package

SECTIONS = [
    (_("Package and tools"), ["package", "tools", "is_public"]),
    (_("External folder"), ["folder", "source_file", "max_age_seconds", "rest_minutes"]),
    (_("Write rights"), ["writer_teams", "writer_users", "accepts_attachments"]),
    (_("Versions"), ["hold", "keep_versions", "history"]),
    (_("Error output"), ["on_error", "error_message"]),
    (_("Names"), ["slug", "prefix"]),
]


SOURCE = ["folder", "source_file"]
WRITERS = ["writer_teams", "writer_users"]
FOLDER_HELP = _("The node follows one of its files, and imports it each time it changes.")


def sections(node: Node) -> list[tuple[Any, list[str]]]:
    """Every editable field, under its heading. A node never moves to another pipeline, and its tools are ticked."""
    placed = {"pipeline", "hidden_tools", *(name for _title, names in SECTIONS for name in names)}
    others = [name for name in forms.fields_for_model(Node) if name not in placed]
    elsewhere = [] if node.only_feed else SOURCE  # each kind of file has its own page
    shown = [(title, [name for name in names if name not in elsewhere]) for title, names in SECTIONS]
    return [*shown, (_("Other settings"), others)] if others else shown


def _offer_writers(fields: dict[str, Any], node: Node) -> None:
    teams = node.pipeline.teams.all()
    fields["writer_teams"].queryset = teams
    fields["writer_users"].queryset = User.objects.filter(teams__in=teams).distinct().order_by("username")


def _offer_folders(field: Any, feed: Feed) -> None:
    # What the node has now stays on offer, even if it could not be chosen again: saving must not drop it.
    field.queryset = Folder.objects.filter(Q(pipelines=feed.node.pipeline_id) | Q(pk=feed.folder_id)).distinct()
    field.empty_label = _("None: files are handed in")


def _without_stray_file(values: dict[str, Any]) -> dict[str, Any]:
    return values | {"source_file": ""} if "folder" in values and values["folder"] is None else values


class FeedForm(StampedForm, forms.ModelForm[Feed]):
    class Meta:
        model = Feed
        fields = [*WRITERS, *SOURCE]
        widgets = dict.fromkeys(WRITERS, Checklist)
        help_texts = {
            "folder": FOLDER_HELP,
            "writer_users": _("The pipeline’s editors, and the writers of the whole node, can hand it in too."),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        _offer_writers(self.fields, self.instance.node)
        _offer_folders(self.fields["folder"], self.instance)

    def changes(self) -> dict[str, Any]:
        return _without_stray_file(self.cleaned_data)


class NewNodeForm(forms.ModelForm[Node]):
    slug = forms.SlugField(
        label=_("Short name"), max_length=50, required=False, help_text=_("If empty, the package's name.")
    )

    class Meta:
        model = Node
        fields = ["pipeline", "package", "slug", "prefix"]
        help_texts = {"package": _("It says which files to import, and brings the tools that answer from them.")}


class NodeForm(forms.ModelForm[Node]):
    tools = forms.MultipleChoiceField(
        label=_("Tools"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Untick a tool to hide it from agents."),
    )
    folder, source_file = FeedForm.base_fields["folder"], FeedForm.base_fields["source_file"]

    class Meta:
        widgets = {
            "writer_teams": Checklist,
            "writer_users": Checklist,
            "on_error": forms.RadioSelect,
            "error_message": forms.Textarea({"rows": 2}),
        }
        help_texts = {
            "package": _(
                "With another package, the node's own file is imported again, and if that fails, nothing changes. "
                "Initial data gives way to that package's."
            ),
            "writer_users": _("Only members of the pipeline's teams are offered. Editors can always write."),
            "hold": _(
                "Suspicious means that a table lost over a third of its rows, that most values of a column doubled or "
                "halved, that a number looks mistyped, or that the file raises a new doubt, such as a new column or a "
                "row that may be a total."
            ),
            "slug": _("Part of the upload page's address, which changes with it."),
        }

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        node, fields = self.instance, dict[str, Any](self.fields)
        _offer_writers(fields, node)
        if feed := node.only_feed:
            _offer_folders(fields["folder"], feed)
            self.initial.update(folder=feed.folder_id, source_file=feed.source_file)
        else:
            del self.fields["folder"], self.fields["source_file"]
            fields["writer_users"].help_text = _(
                "They can hand in every kind of file. Each kind has its own writers too."
            )
        chosen = Q(pk=node.package_id) | Q(pk__in=node.granted_packages.all())
        fields["package"].queryset = Package.objects.filter(Q(pk__in=fields["package"].queryset) | chosen)
        fields["package"].empty_label = None

        described = {tool["name"]: tool["description"] for v in node.approved_versions() for tool in v.tools}
        fields["tools"].choices = [
            (name, format_html("<span><code>{}</code> <small>{}</small></span>", name, description))
            for name, description in described.items()
        ]
        self._offered_tools = set(described)
        self.initial["tools"] = [name for name in described if name not in node.hidden_tools]
        self._known_tools = {name for version in node.package.versions.all() for name in version.tool_names}

    def changes(self) -> dict[str, Any]:
        """The values for the service. `package` is among them only if the editor chose another."""
        values = dict(self.cleaned_data)
        offered, ticked = self._offered_tools, set(values.pop("tools"))
        before = set(self.instance.hidden_tools)
        if (hidden := (before - offered) | (offered - ticked)) != before:
            values["hidden_tools"] = sorted(hidden & self._known_tools)
        if "package" not in self.changed_data:
            del values["package"]
        return _without_stray_file(values)
