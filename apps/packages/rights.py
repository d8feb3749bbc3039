"""Who may bring packages. Editors may, but only the pipelines app knows who they are, so it registers them here."""

from collections.abc import Callable

from apps.core.actors import Actor
from apps.core.errors import Forbidden
from apps.core.notes import note
from apps.packages.models import Package

_authors: list[Callable[[Actor], bool]] = []


def register_authors(test: Callable[[Actor], bool]) -> None:
    _authors.append(test)


def is_author(actor: Actor) -> bool:
    # Packages belong to no one pipeline, so a key that is limited to some has no say in them.
    return actor.only_pipelines is None and (
        actor.is_administrator
        or any(test(actor) for test in _authors)
        or Package.objects.filter(owners__in=actor.user_ids).exists()
    )


def require_author(actor: Actor) -> None:
    if not is_author(actor):
        raise Forbidden(note("Only administrators and pipeline editors can work with packages."))


def is_owner(actor: Actor, package: Package) -> bool:
    """An administrator counts as an owner of every package."""
    return actor.is_administrator or (
        actor.only_pipelines is None and package.owners.filter(pk__in=actor.user_ids).exists()
    )


def require_access_to_files(actor: Actor, package: Package) -> None:
    """Sharing is not enough: an initial file holds the columns and sheets that the package leaves out."""
    if not is_owner(actor, package):
        raise Forbidden(note("Only the owners of %(name)s and the administrators can read its files.", name=package))


def require_owner(actor: Actor, package: Package) -> None:
    if not is_owner(actor, package):
        raise Forbidden(
            note(
                "The package %(name)s belongs to someone else. Choose another name, or ask to be added as an owner.",
                name=package,
            )
        )
