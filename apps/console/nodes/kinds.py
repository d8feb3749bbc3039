"""The page of one kind of file, in a node that has several: its history, its writers and its folder."""

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_http_methods

from apps.console.forms.refusals import refusal_on
from apps.console.forms.stamps import locked_when_posted, posted
from apps.console.nodes.forms import FeedForm
from apps.console.nodes.overview import VERSIONS_A_PAGE, owned_packages, sources
from apps.console.nodes.pages import node_view, render_page
from apps.core.actors import actor_of
from apps.datasets import feeds, holdings
from apps.datasets.models import Feed, Node


@require_http_methods(["GET", "HEAD", "POST"])
@locked_when_posted
@node_view
def kind_page(request: HttpRequest, node: Node, kind: str) -> HttpResponse:
    if (holding := holdings.of_node(node).get(kind)) is None:
        raise Http404
    feed = holding.feed
    form = FeedForm(posted(request), instance=Feed.objects.get(pk=feed.pk))
    if form.is_valid():
        with refusal_on(form):
            feeds.change_feed(actor=actor_of(request), feed=form.instance, **form.changes())
            messages.success(request, _("The settings are saved."))
            return redirect(feed)
    return render_page(
        request,
        "kind",
        title=kind,
        node=node,
        holding=holding,
        form=form,
        sources=sources(node, [feed]),
        history=Paginator(holdings.history(feed), VERSIONS_A_PAGE).get_page(request.GET.get("page")),
        owned_packages=owned_packages(request, node),
        files_url=reverse("admin:datasets_node_files", args=[node.pk, kind, 0]),
    )
