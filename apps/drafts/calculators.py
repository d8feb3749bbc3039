"""The calculators of a draft: choosing their cells on a sample, and keeping them."""

from apps.core import files, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import note
from apps.drafts.models import Draft, DraftFile
from apps.drafts.services import change_draft, require_own
from apps.drafts.trials import sandbox
from apps.sandbox.operations import run_operation
from apps.sandbox.template import CALCULATORS
from hns.calculators.view import View, Wish
from hns.manifest.calculators import Calculator


def look_at(*, actor: Actor, sample: DraftFile, wish: Wish) -> View:
    """It blocks. Raises ScriptFailed if the file cannot hold a calculator."""
    require_own(actor, sample.draft)
    config = sandbox()
    arguments = {
        "name": sample.name,
        "language": sample.draft.manifest.language,
        "wish": wish.model_dump(mode="json", exclude_defaults=True),
        "call_seconds": config.limits.call_seconds,
    }
    source = {"source": files.local_path(sample.file_id)}
    return run_operation(config, "hns.survey.grid:look", arguments, files=source, reply=View, modules=CALCULATORS)


def keep_calculator(*, actor: Actor, draft: Draft, name: str, calculator: Calculator, replacing: str = "") -> None:
    with revision.locked():
        others = _others(actor, draft, replacing)
        if name in others:
            raise Refused(note("Another tool has this name. Choose another."))
        change_draft(actor=actor, draft=draft, calculators=others | {name: calculator.declared()})


def remove_calculator(*, actor: Actor, draft: Draft, name: str) -> None:
    with revision.locked():
        change_draft(actor=actor, draft=draft, calculators=_others(actor, draft, name))


def _others(actor: Actor, draft: Draft, name: str) -> dict[str, object]:
    require_own(actor, draft)
    draft.refresh_from_db()
    return {other: each for other, each in draft.declaration.get("calculators", {}).items() if other != name}
