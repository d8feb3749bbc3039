from collections.abc import Mapping
from contextlib import suppress
from io import BytesIO
from typing import Any

from django import forms

from apps.core import audit, editing, revision
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import Note, Verdict, note
from apps.core.secrets import Secrets
from apps.folders.backends import FORMS
from apps.folders.backends.base import FileTooLarge, FolderError
from apps.folders.backends.forms import SettingsForm
from apps.folders.models import Folder
from apps.folders.signals import folder_changed


def declare_folder(*, actor: Actor, kind: str, settings: Mapping[str, Any], **values: Any) -> Folder:
    """Nothing is contacted: a folder may be declared before its access has been granted."""
    actor.require_administrator()
    folder = Folder(kind="")
    values |= _checked(folder, kind, settings)
    with revision.changing():
        editing.save(folder, values, actor=actor)
    return folder


def change_folder(
    *, actor: Actor, folder: Folder, kind: str = "", settings: Mapping[str, Any] | None = None, **values: Any
) -> Folder:
    """`settings` need hold only those that change."""
    actor.require_administrator()
    with revision.changing():
        folder.refresh_from_db()
        # Grants can be withdrawn even when the stored settings would no longer pass.
        if settings is not None or kind not in ("", folder.kind):
            values |= _checked(folder, kind or folder.kind, settings or {})
        changed = editing.save(folder, values, actor=actor)
        settings_changed = not changed.isdisjoint({"kind", "settings", "secrets"})
        if settings_changed or "pipelines" in changed:
            folder_changed.send(Folder, folder=folder, settings_changed=settings_changed)
    return folder


def delete_folder(*, actor: Actor, folder: Folder) -> None:
    actor.require_administrator()
    with revision.changing():
        editing.delete(folder, actor=actor)


def test_connection(*, actor: Actor, folder: Folder) -> Verdict:
    """List the folder and open its newest file, since the right to list does not prove the right to read."""
    actor.require_administrator()
    try:
        files = folder.backend().list_files()
        if newest := max(files, key=lambda file: file.modified_at, default=None):
            with suppress(FileTooLarge):
                folder.backend().fetch(newest.path, BytesIO(), max_bytes=0)
            message = note(
                "The connection works. Files in the folder: %(count)s, of which the newest is %(name)s.",
                count=len(files),
                name=newest.path,
            )
        else:
            message = note("The connection works, but the folder has no file. Files in its subfolders are not read.")
        test = Verdict(True, message)
    except FolderError as error:
        test = Verdict(False, error.note)
    description = note("Connection tested: %(outcome)s", outcome=test.message)
    audit.record("folder.tested", actor=actor, subject=folder, description=description)
    return test


def settings_form(folder: Folder, kind: str, given: Mapping[str, Any]) -> SettingsForm:
    """The form that checks `given` as a change to this folder. Nothing stored carries over to another kind."""
    return FORMS[kind](given, folder.settings_with_secrets if kind == folder.kind else {})


def _checked(folder: Folder, kind: str, given: Mapping[str, Any]) -> dict[str, Any]:
    if kind not in FORMS:
        raise Refused(note("Choose a kind among: %(kinds)s.", kinds=", ".join(FORMS)), field="kind")
    fields = FORMS[kind].base_fields
    for name, value in given.items():
        # A form would pass over a misspelt name, and read "no" as true.
        if name not in fields:
            reason = note(
                "There is no setting %(name)s. Choose among: %(names)s.", name=ascii(name), names=", ".join(fields)
            )
        elif isinstance(fields[name], forms.BooleanField) and not isinstance(value, bool | None):
            reason = note("The setting %(name)s must be true or false.", name=name)
        elif isinstance(fields[name], forms.CharField) and not isinstance(value, str | None):
            reason = note("The setting %(name)s must be text.", name=name)
        else:
            continue
        raise Refused(reason, field="settings")

    form = settings_form(folder, kind, given)
    if not form.is_valid():
        problems = (f"{name}: {' '.join(map(str, messages))}" for name, messages in form.errors.items())
        raise Refused(Note.verbatim(" ".join(problems)), field="settings")
    settings, secrets = form.split()
    return {"kind": kind, "settings": settings, "secrets": Secrets(secrets)}
