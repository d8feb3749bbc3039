"""What the nodes and the doors put on a pipeline's page."""

from collections.abc import Iterator
from dataclasses import replace

from django.http import HttpRequest
from django.urls import reverse
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from apps.console.extensions import (
    Box,
    Lane,
    Link,
    pipeline_actions,
    pipeline_lanes,
    pipeline_outputs,
    pipeline_tabs,
)
from apps.datasets.models import Node, State
from apps.pipelines.models import Pipeline


@pipeline_lanes.add(10)
def nodes(request: HttpRequest, pipeline: Pipeline) -> Iterator[Lane]:
    for node in pipeline.nodes.with_state().select_related("folder"):
        state = node.state
        kind = _("Node · %(package)s") % {"package": node.package_version or node.package}
        box = Box(node.slug, _detail(node, state), node.get_absolute_url(), str(state.label), state.tone, kind)
        outcome = _("The job fails") if node.on_error == Node.OnError.FAIL else _("The job is refused, unbilled")
        yield Lane(box, list(_inputs(node)), Box(outcome, kind=_("If an import fails")))


def _detail(node: Node, state: State) -> str:
    if node.current is None or state.tone == "bad":
        return str(node.explain(state) or "")
    return _("Version %(number)s, from %(file)s") % {"number": node.current.number, "file": node.current.file_name}


def _inputs(node: Node) -> Iterator[Box]:
    if node.folder and node.get_watch():
        box = Box(node.folder.name, node.source_file, kind=_("External folder"))
        trouble = next((state for state in node.troubles if state in (State.SOURCE_FAILING, State.OUTDATED)), None)
        yield replace(box, status=str(trouble.label), tone=trouble.tone) if trouble else box
    accepts = ", ".join(node.package_version.accepts) if node.package_version else ""
    title = _("Uploads and attachments") if node.accepts_attachments else _("Uploads")
    yield Box(title, accepts, node.get_upload_url(), kind=_("Files"))


@pipeline_outputs.add(50)
def doors(request: HttpRequest, pipeline: Pipeline) -> Iterator[Box]:
    count = pipeline.teams.count()
    who = ngettext("Open to the editors and %(count)d team.", "Open to the editors and %(count)d teams.", count)
    detail = who % {"count": count} if count else _("Open to the editors only: the pipeline has no team.")
    yield Box(_("MCP and REST"), detail, "#connect", kind=_("Your own agent"))


@pipeline_actions.add(10)
def add_a_node(request: HttpRequest, pipeline: Pipeline) -> Iterator[Link]:
    yield Link(_("Add a node"), reverse("admin:datasets_node_add", query={"pipeline": pipeline.pk}))


@pipeline_tabs.add(10)
def own_tabs(request: HttpRequest, pipeline: Pipeline) -> Iterator[Link]:
    yield Link(_("Overview"), reverse("admin:pipelines_pipeline_overview", args=[pipeline.pk]))
    yield Link(_("Settings"), reverse("admin:pipelines_pipeline_change", args=[pipeline.pk]))


@pipeline_tabs.add(90)
def logs(request: HttpRequest, pipeline: Pipeline) -> Iterator[Link]:
    yield Link(_("Call log"), reverse("admin:pipelines_call_changelist", query={"pipeline": pipeline.slug}))
    yield Link(_("Jobs"), reverse("admin:jobs_job_changelist", query={"pipeline": pipeline.slug}))
