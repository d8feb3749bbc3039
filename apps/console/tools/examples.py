"""A draft's examples, run as the next version will run them, with the choice of what to do about those that change."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _

from apps.console.forms.stamps import seal
from apps.console.nodes.pages import trouble_in
from apps.core.actors import actor_of
from apps.drafts.examples import Proof, Verdict, keep_examples, prove_examples, remove_example
from apps.drafts.models import Draft


def examples(request: HttpRequest, draft: Draft) -> HttpResponse:
    actor = actor_of(request)
    context: dict[str, Any] = {"title": _("Examples"), "draft": draft}
    proofs: dict[str, Proof] = {}
    with trouble_in(context):
        # A button names an example by all that its page showed of it, so nobody accepts an answer unseen.
        proofs = {seal(proof): proof for proof in prove_examples(actor=actor, draft=draft)}
    if request.method != "POST":
        carried = [key for key, proof in proofs.items() if proof.verdict == Verdict.NEW_FILE]
        return render(request, "console/tools/examples.html", context | {"proofs": proofs, "carried": carried})

    accepted, removed = request.POST.get("accept", "").split(), request.POST.get("remove", "").split()
    if proofs.keys() >= {*accepted, *removed}:
        keep_examples(actor=actor, draft=draft, examples=[proofs[key].renewed for key in accepted])
        for key in removed:
            remove_example(actor=actor, draft=draft, example=proofs[key].example)
    else:
        message = _("Nothing was done, because this changed after you opened the page. Look again, then decide.")
        messages.error(request, message)
    return redirect("admin:drafts_draft_examples", draft.pk)
