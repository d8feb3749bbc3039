"""Making, changing and discarding a draft. It concerns only its author, so the audit log starts with the version."""

from collections.abc import Iterable
from typing import Any

from django.utils import timezone
from django.utils.translation import get_language

from apps.core import revision
from apps.core.actors import Actor
from apps.core.errors import Forbidden
from apps.core.notes import note
from apps.drafts.models import Draft, DraftFile
from apps.packages import rights
from apps.packages.models import PackageVersion
from hns import i18n
from hns.declared.package import Declared
from hns.manifest import Manifest
from hns.manifest.faults import parse_manifest

GONE = note("Nothing was done, because this changed after you opened the page. Look again, then decide.")


def checked(declaration: dict[str, Any]) -> Manifest:
    """Raises Faulty, in the reader's language, unless the engine could serve this."""
    with i18n.speaking(get_language() or ""):
        return Declared(parse_manifest(declaration)).manifest


def require_own(actor: Actor, draft: Draft) -> None:
    rights.require_author(actor)
    if not Draft.objects.visible_to(actor).filter(pk=draft.pk).exists():
        raise Forbidden(note("This draft is gone, or is someone else's."))


def create_draft(
    *, actor: Actor, declaration: dict[str, Any], samples: Iterable[DraftFile], base: PackageVersion | None = None
) -> Draft:
    rights.require_author(actor)
    if base:
        rights.require_access_to_files(actor, base.package)
    manifest = checked(declaration)
    assert actor.user_id, "Only a person fills in forms."
    with revision.locked():
        draft = Draft.objects.create(author_id=actor.user_id, base=base, declaration=manifest.declared())
        draft.files.add(*samples, bulk=False)
    return draft


def change_draft(*, actor: Actor, draft: Draft, unfinished: dict[str, Any] | None = None, **keys: Any) -> None:
    """Replace these top-level keys of hns.toml, given as JSON. Unless all is sound, it raises Faulty."""
    with revision.locked():
        require_own(actor, draft)
        draft.refresh_from_db()
        draft.declaration = checked(draft.declaration | keys).declared()
        if unfinished is not None:
            draft.unfinished = unfinished
        draft.changed_at = timezone.now()
        draft.save()


def discard_draft(*, actor: Actor, draft: Draft) -> None:
    with revision.locked():
        require_own(actor, draft)
        draft.delete()
