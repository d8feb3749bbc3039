"""Who sees what: the page where an editor gives each audience its teams, and ties a file's names to people."""

from collections.abc import Mapping
from contextlib import suppress
from itertools import islice
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.utils.http import urlsafe_base64_decode, urlsafe_base64_encode
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_http_methods

from apps.accounts.models import Team, User
from apps.console.forms.refusals import refusal_on
from apps.console.forms.stamps import StampedForm, locked_when_posted, posted
from apps.console.nodes.pages import node_view, render_page, trouble_in
from apps.console.nodes.who_gets_what import WhoGetsWhat, who_gets_what
from apps.core.actors import Actor, actor_of
from apps.core.errors import Refused
from apps.core.notes import note
from apps.datasets import audiences
from apps.datasets.models import Node
from hns.declared.owners import comparable
from hns.manifest.base import AUDIENCE_NAME

SHOWN_VALUES = 50
TEAMS_OF, ALIAS = "teams-", "alias-"


class AudiencesForm(StampedForm, forms.Form):
    def __init__(self, data: Any, actor: Actor, node: Node, summary: WhoGetsWhat, strays: Mapping[str, int]) -> None:
        """`strays` are the values that name nobody, with their numbers of rows."""
        super().__init__(data, label_suffix="")
        self.node, teams = node, audiences.teams_to_choose(actor, node)
        for share in summary.shares:
            self.fields[TEAMS_OF + share.audience] = _teams_field(teams, share.audience, share.teams)
        if node.package_version and node.package_version.restrictions.is_personal:
            self.fields["other"] = forms.RegexField(AUDIENCE_NAME, label=_("Another audience"), required=False)
            self.fields["other_teams"] = _teams_field(teams, _("Its teams"), [])

        groups: dict[str, list[User | Team]] = {_("People"): [*audiences.people_of(node)], _("Teams"): [*teams]}
        self._tied = {alias.value: alias.holder for alias in node.aliases.select_related("user", "team")}
        self._holders = {_key(each): each for group in (*groups.values(), self._tied.values()) for each in group}
        choices = [
            ("", _("Nobody")),
            *((name, [(_key(each), str(each)) for each in group]) for name, group in groups.items()),
        ]
        self._values: dict[str, str] = {}
        for value in [*islice(strays, SHOWN_VALUES), *self._tied, *_sent_values(data or {})]:
            if (name := _field_name(value)) not in self.fields:
                self._values[name] = value
                holder, rows = self._tied.get(comparable(value)), strays.get(value)
                has_left = holder is not None and not any(holder in group for group in groups.values())
                self.fields[name] = forms.ChoiceField(
                    label=value,
                    choices=[*choices, (_key(holder), str(holder))] if holder and has_left else choices,
                    initial=holder and _key(holder),
                    required=False,
                    help_text=ngettext("%(rows)d row", "%(rows)d rows", rows) % {"rows": rows} if rows else "",
                )

    def audience_fields(self) -> list[forms.BoundField]:
        return [field for field in self if not field.name.startswith(ALIAS)]

    def alias_fields(self) -> list[forms.BoundField]:
        return [field for field in self if field.name.startswith(ALIAS)]

    def save(self, actor: Actor) -> None:
        """What the page did not show stays, such as an audience that only another version of the package names."""
        given = self.cleaned_data
        teams = {each.name: list(each.teams.all()) for each in self.node.audiences.all()}
        teams |= {name.removeprefix(TEAMS_OF): chosen for name, chosen in given.items() if name.startswith(TEAMS_OF)}
        if given.get("other"):
            teams[given["other"]] = given["other_teams"]
        audiences.set_audiences(actor=actor, node=self.node, audiences=teams)
        tied = {value: self._holders[given[name]] for name, value in self._values.items() if given[name]}
        audiences.set_aliases(actor=actor, node=self.node, aliases=tied)


@require_http_methods(["GET", "HEAD", "POST"])
@locked_when_posted
@node_view
def who_sees_what(request: HttpRequest, node: Node) -> HttpResponse:
    if (summary := who_gets_what(node)) is None:
        raise Refused(note("This package gives the same answers to everyone who may use it."))
    actor, context, strays = actor_of(request), dict[str, Any](), dict[str, int]()
    if request.method != "POST":  # which holds the write lock, and must not wait for a worker
        with trouble_in(context):
            strays = audiences.values_of_nobody(actor=actor, node=node)
    form = AudiencesForm(posted(request), actor, node, summary, strays)
    if form.is_valid():
        with refusal_on(form):
            form.save(actor)
            messages.success(request, _("Saved. It holds from the next call."))
            return redirect(request.path)
    context |= {"form": form, "who_gets_what": summary, "strays": len(strays), "shown": SHOWN_VALUES}
    return render_page(request, "audiences", title=_("Who sees what"), node=node, **context)


def _teams_field(teams: Any, label: str, initial: list[Team]) -> forms.Field:
    return forms.ModelMultipleChoiceField(
        teams, label=label, initial=initial, required=False, widget=forms.CheckboxSelectMultiple
    )


def _key(holder: User | Team) -> str:
    return f"{holder._meta.model_name}-{holder.pk}"


def _field_name(value: str) -> str:
    return ALIAS + urlsafe_base64_encode(comparable(value).encode())


def _sent_values(data: Mapping[str, Any]) -> list[str]:
    """Those that the page showed, which the file in force may no longer have."""
    values = []
    for name in data:
        with suppress(ValueError):
            values += [urlsafe_base64_decode(name.removeprefix(ALIAS)).decode()] if name.startswith(ALIAS) else []
    return values
