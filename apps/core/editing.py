"""The steps that every service shares when it creates, changes or deletes a configured object."""

from collections.abc import Mapping
from typing import Any

from django.core.exceptions import NON_FIELD_ERRORS, ValidationError
from django.db import models
from django.utils import translation

from apps.core import audit
from apps.core.actors import Actor
from apps.core.errors import Refused
from apps.core.notes import Note, note
from apps.core.secrets import SecretsField


def save(
    instance: models.Model, values: Mapping[str, Any], *, actor: Actor, part_of: models.Model | None = None
) -> set[str]:
    """Validate, save and audit `values`, many-to-many ones included, and name the fields that changed.

    A change to something that is `part_of` another object goes in that one's history.
    """
    is_new = instance._state.adding
    related = {field.name for field in instance._meta.get_fields() if field.many_to_many}
    changes = {
        name: new for name, new in values.items() if name not in related and getattr(instance, name, None) != new
    }
    for name, new in changes.items():
        setattr(instance, name, new)
    _validate(instance)
    instance.save()
    for name in related & values.keys():
        if set(getattr(instance, name).all()) != set(values[name]):
            getattr(instance, name).set(values[name])
            changes[name] = list(values[name])

    details = Note.join((_describe(instance, name, new) for name, new in changes.items()), "; ")
    kind = instance._meta.model_name
    if is_new:
        audit.record(
            f"{kind}.created", actor=actor, subject=instance, description=note("Created: %(details)s", details=details)
        )
    elif changes and part_of:
        description = note("Changed for %(part)s: %(details)s", part=instance, details=details)
        audit.record(f"{part_of._meta.model_name}.changed", actor=actor, subject=part_of, description=description)
    elif changes:
        audit.record(
            f"{kind}.changed", actor=actor, subject=instance, description=note("Changed: %(details)s", details=details)
        )
    return set(changes)


def delete(instance: models.Model, *, actor: Actor) -> None:
    audit.record(f"{instance._meta.model_name}.deleted", actor=actor, subject=instance, description=note("Deleted."))
    try:
        instance.delete()
    except (models.ProtectedError, models.RestrictedError) as error:
        users = ", ".join(sorted({str(user) for user in error.args[1]})[:10])
        raise Refused(
            note("%(name)s cannot be deleted: it is used by %(users)s.", name=instance, users=users)
        ) from None


def _validate(instance: models.Model) -> None:
    try:
        instance.full_clean(exclude=[field.name for field in instance._meta.fields if not field.editable])
    except ValidationError as error:
        field, messages = next(iter(error.message_dict.items()))
        raise Refused(Note.verbatim(" ".join(messages)), field=None if field == NON_FIELD_ERRORS else field) from None


def _describe(instance: models.Model, name: str, value: Any) -> Note:
    """A field and its value in the form's words, kept in English so that each reader gets their own language."""
    field = instance._meta.get_field(name)
    with translation.override(None):
        label = str(getattr(field, "verbose_name", name))
        choice = next((str(text) for key, text in getattr(field, "flatchoices", []) if key == value), None)
    if name == "password" or isinstance(field, SecretsField):
        value = "•••"
    elif choice:
        value = Note(choice.replace("%", "%%"))
    elif isinstance(value, bool):
        value = note("Yes") if value else note("No")
    elif isinstance(value, list):
        value = f"[{', '.join(map(str, value))}]"
    elif value in (None, ""):
        value = "—"
    return Note.join(
        [Note(label.replace("%", "%%")), value if isinstance(value, Note) else Note.verbatim(str(value))], " = "
    )
