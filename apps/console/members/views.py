"""The pages of those who use pipelines without configuring them.

A new key is shown in the answer to the POST that made it: to survive a redirect it would have to be stored.
"""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils import timezone
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_POST

from apps.accounts import services as accounts
from apps.accounts.credentials import may_make_keys
from apps.console.forms.stamps import locked_when_posted, posted
from apps.console.members.clients import CLIENTS, Server
from apps.console.members.forms import ConnectionForm, KeyForm, key_days
from apps.console.members.overview import connections_of, pipelines_of
from apps.core.actors import actor_of
from apps.oauth import services as oauth
from apps.packages.rights import is_author
from apps.pipelines.models import Pipeline


@login_required
def start(request: HttpRequest) -> HttpResponse:
    """Where people land when they sign in without having asked for a page."""
    return redirect("admin:index" if is_author(actor_of(request)) else "members:home")


@login_required
def home(request: HttpRequest) -> HttpResponse:
    context = {"title": _("My pipelines"), "pipelines": pipelines_of(actor_of(request))}
    return render(request, "members/home.html", context)


@login_required
@never_cache
def connect(request: Any, slug: str | None = None) -> HttpResponse:
    """The steps for the common address, or for one pipeline's own."""
    actor, secret = actor_of(request), None
    visible = Pipeline.objects.visible_to(actor)
    pipeline = get_object_or_404(visible, slug=slug) if slug else None
    client = next((client for client in CLIENTS if client.slug == request.GET.get("client")), CLIENTS[0])
    if not visible:
        return redirect("members:home")
    days = key_days(actor)
    if request.method == "POST":
        secret = accounts.create_key(
            actor=actor,
            user=request.user,
            name=str(client.name),
            pipelines=[pipeline] if pipeline else visible,
            expires_at=timezone.now() + timedelta(days=days),
        )[1]
    server = Server.of(pipeline)
    context = {
        "title": _("Connect an assistant to %(pipeline)s") % {"pipeline": pipeline}
        if slug
        else _("Connect an assistant"),
        "pipeline": pipeline,
        "pipelines": visible,
        "server": server,
        "clients": CLIENTS,
        "client": client,
        "configuration": client.configuration(server, secret or _("YOUR-KEY")),
        "secret": secret,
        "may_make_keys": may_make_keys(actor),
        "key_days": days,
        "is_https": settings.HNS_PUBLIC_URL.startswith("https://"),
    }
    return render(request, "members/connect.html", context)


@login_required
@never_cache
def keys(request: Any) -> HttpResponse:
    actor, secret = actor_of(request), None
    form = KeyForm(actor, request.POST or None)
    if form.is_valid():
        secret = accounts.create_key(actor=actor, user=request.user, **form.values())[1]
        form = KeyForm(actor)
    context = {
        "title": _("Keys and applications"),
        "form": form,
        "secret": secret,
        "keys": request.user.keys.filter(revoked_at=None).prefetch_related("pipelines"),
        "may_make_keys": may_make_keys(actor),
        "connections": connections_of(actor),
    }
    return render(request, "members/keys.html", context)


@login_required
@require_POST
def revoke_key(request: Any, pk: int) -> HttpResponse:
    key = get_object_or_404(request.user.keys, pk=pk)
    accounts.revoke_key(actor=actor_of(request), key=key)
    messages.success(request, _("The key %(key)s no longer works.") % {"key": key})
    return redirect("members:keys")


@login_required
@locked_when_posted
def choose_pipelines(request: Any, pk: int) -> HttpResponse:
    connection = get_object_or_404(request.user.connections.live(), pk=pk, pipeline=None)
    form = ConnectionForm(actor_of(request), connection, posted(request))
    if form.is_valid():
        oauth.choose_pipelines(actor=actor_of(request), connection=connection, **form.cleaned_data)
        messages.success(request, _("Saved. The application may need a restart to see its new list of tools."))
        return redirect("members:keys")
    title = _("The pipelines of %(application)s") % {"application": connection.application}
    return render(request, "members/choose_pipelines.html", {"title": title, "form": form})


@login_required
@require_POST
def disconnect(request: Any, pk: int) -> HttpResponse:
    connection = get_object_or_404(request.user.connections, pk=pk)
    oauth.disconnect(actor=actor_of(request), connection=connection)
    messages.success(request, _("%(application)s is disconnected.") % {"application": connection.application})
    return redirect("members:keys")
