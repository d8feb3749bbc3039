"""The tabs and the buttons at the top of a pipeline's pages."""

from django.urls import reverse
from django.utils.translation import gettext as _

from apps.agents.models import lead_of
from apps.console.boxes import Link
from apps.pipelines.models import Pipeline


def tabs(pipeline: Pipeline) -> list[Link]:
    own, filtered = [pipeline.pk], {"pipeline": pipeline.slug}
    return [
        Link(_("Overview"), reverse("admin:pipelines_pipeline_overview", args=own)),
        Link(_("Settings"), reverse("admin:pipelines_pipeline_change", args=own)),
        Link(_("Outside tools"), reverse("admin:connectors_outsidetool_pipeline", args=own)),
        Link(_("Agents"), reverse("admin:agents_agent_team", args=own)),
        Link(_("Scenarios"), reverse("admin:scenarios_scenario_pipeline", args=own)),
        Link(_("Call log"), reverse("admin:pipelines_call_changelist", query=filtered)),
        Link(_("Jobs"), reverse("admin:jobs_job_changelist", query=filtered)),
        Link(_("Usage"), reverse("admin:agents_agent_pipeline_usage", args=own)),
    ]


def actions(pipeline: Pipeline) -> list[Link]:
    links = [
        Link(_("Add a node"), reverse("admin:datasets_node_add", query={"pipeline": pipeline.pk})),
        Link(_("Add an outside tool"), reverse("admin:connectors_outsidetool_toolbox", args=[pipeline.pk])),
        Link(_("Test panel"), reverse("chat:test", args=[pipeline.slug])),
    ]
    if lead_of(pipeline):
        links.append(Link(_("Chat"), reverse("chat:chat", args=[pipeline.slug])))
    return links
