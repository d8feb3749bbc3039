from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from apps.agents import services
from apps.agents.models import Agent, AgentVersion, Assignment, lead_of
from apps.console.forms.stamps import StampedForm
from apps.core.actors import Actor
from apps.jobs.models import SubPipeline
from apps.llm.models import Mode
from apps.llm.resolution import Choice, Resolver
from apps.pipelines.models import Pipeline


class PlaceForm(StampedForm, forms.Form):
    """An agent's role and tools in one pipeline."""

    role = forms.ChoiceField(label=_("Role"), choices=Assignment.Role.choices, widget=forms.RadioSelect)
    uses_public_sources = forms.BooleanField(
        label=_("Every tool that the pipeline offers to its members"),
        help_text=_("Including those added later."),
        required=False,
    )
    sources = forms.MultipleChoiceField(
        label=_("Other tools"),
        help_text=_("A sub-agent also has all the tools of its supervisor."),
        required=False,
        widget=forms.CheckboxSelectMultiple,
    )

    def __init__(self, data: Any, pipeline: Pipeline, assignment: Assignment | None = None) -> None:
        super().__init__(data, label_suffix="")
        role = Assignment.Role.SUB_AGENT if lead_of(pipeline, with_drafts=True) else Assignment.Role.LEAD
        self.initial = (assignment or Assignment(role=role)).place(with_drafts=True).settings()
        self.set_choices(
            "sources",
            [(source.key, f"{source.name} ({source.label})") for source in services.attachable_sources(pipeline)],
        )

    def set_choices(self, name: str, choices: list[Any]) -> None:
        field = self.fields[name]
        assert isinstance(field, forms.ChoiceField)
        field.choices = choices


class FolderAgentForm(PlaceForm):
    key = forms.ChoiceField(label=_("Agent"))

    def __init__(self, data: Any, pipeline: Pipeline) -> None:
        super().__init__(data, pipeline)
        agents = Agent.objects.offered_to(pipeline).exclude(assignments__pipeline=pipeline).select_related("current")
        self.set_choices("key", [(agent.key, f"{agent.key} · {agent}") for agent in agents])


class AgentForm(PlaceForm):
    """The service validates the definition as a whole, and makes a version of it."""

    key = forms.SlugField(
        label=_("Id"),
        max_length=40,
        required=False,
        help_text=_("Scenarios refer to it, so it cannot change. Left empty, it is made from the name."),
    )

    def __init__(
        self, data: Any, pipeline: Pipeline, assignment: Assignment | None = None, version: AgentVersion | None = None
    ) -> None:
        super().__init__(data, pipeline, assignment)
        widgets: dict[str, Any] = {
            "instructions": forms.Textarea({"rows": 10}),
            "mode": forms.RadioSelect,
            "model": forms.TextInput({"list": "model-names", "autocomplete": "off"}),
        }
        self.fields |= forms.fields_for_model(AgentVersion, AgentVersion.DEFINITION, widgets=widgets)
        version = version or AgentVersion()
        self.initial.update(version.definition())
        self.choice = version.choice()
        default = gettext("The default model: %(model)s") % {"model": Resolver().target(Choice()).model}
        self.set_choices("mode", [(mode.value, default if mode == Mode.DYNAMIC else mode.label) for mode in Mode])
        # The page may start from an earlier version, but what it replaces is the draft, or the current one.
        self._current = assignment.version(with_drafts=True).definition() if assignment else {}
        if assignment:
            self.initial["key"] = assignment.agent.key
            self.fields["key"].disabled = True
            self.fields["key"].help_text = _("Scenarios refer to it, so it cannot change.")

    def stored_value(self, field: forms.BoundField) -> Any:
        return self._current.get(field.name, field.initial)


class SubPipelineForm(StampedForm, forms.ModelForm[SubPipeline]):
    class Meta:
        model = SubPipeline
        fields = ["target", "name", "description", "is_public"]

    def __init__(self, data: Any, link: SubPipeline, actor: Actor) -> None:
        super().__init__(data, instance=link, label_suffix="")
        offered = Pipeline.objects.visible_to(actor) | Pipeline.objects.filter(pk=link.target_id)
        target = self.fields["target"]
        assert isinstance(target, forms.ModelChoiceField)
        target.queryset = offered.exclude(pk=link.pipeline_id)
