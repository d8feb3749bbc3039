"""The actions of the user list. Each asks first, on a page that names the people."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django_stubs_ext import StrOrPromise

from apps.accounts import services
from apps.accounts.models import Team, User
from apps.console.forms.refusals import refusal_on
from apps.core.actors import actor_of


class TeamChoice(forms.Form):
    team = forms.ModelChoiceField(Team.objects.all(), label=_("Team"))


def _action(
    name: str,
    title: StrOrPromise,
    service: Callable[..., int],
    form_class: type[forms.Form] = forms.Form,
    warning: StrOrPromise = "",
    **values: Any,
) -> Any:
    def act(model_admin: Any, request: HttpRequest, users: QuerySet[User]) -> HttpResponse | None:
        form = form_class(request.POST if "confirm" in request.POST else None, label_suffix="")
        if form.is_valid():
            with refusal_on(form):
                count = service(actor=actor_of(request), users=list(users), **form.cleaned_data, **values)
                done = ngettext("%(count)s user was changed.", "%(count)s users were changed.", count)
                messages.success(request, done % {"count": count})
                return None
        context = {"title": title, "action": name, "users": users, "form": form, "warning": warning}
        page: HttpResponse = model_admin.page(request, "accounts/admin/bulk.html", **context)
        return page

    act.__name__ = name
    return admin.action(permissions=["change"], description=title)(act)


ACTIONS = [
    _action("join", _("Add to a team"), services.set_membership, TeamChoice, is_member=True),
    _action("leave", _("Remove from a team"), services.set_membership, TeamChoice, is_member=False),
    _action(
        "deactivate",
        _("Deactivate"),
        services.set_active,
        warning=_("Their sessions, keys and applications end for good."),
        is_active=False,
    ),
    _action("reactivate", _("Reactivate"), services.set_active, is_active=True),
]
