"""Who is acting. Every service takes an actor, so that no caller can skip the check of rights by leaving it out."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

from django.http import HttpRequest

from apps.core.errors import Forbidden
from apps.core.notes import note


@dataclass(frozen=True, slots=True)
class Actor:
    user_id: int | None
    name: str
    is_administrator: bool = False
    team_ids: frozenset[int] = frozenset()
    # Set by a key or a token that is good for some pipelines only.
    only_pipelines: frozenset[int] | None = None
    edits_every_pipeline: bool = False
    # The launch arguments that an administrator bound to the key.
    arguments: Mapping[str, Any] = field(default_factory=dict, compare=False)
    # The key or the consent that it acts through, as a model's label and an id. That model has `is_active`.
    credential: tuple[str, int] | None = field(default=None, compare=False)
    # For the tools that answer each person with her own rows.
    email: str = ""
    team_names: tuple[str, ...] = ()

    @classmethod
    def of(cls, user: Any) -> Self:
        """The user's rights as they stand now. Someone deactivated or not signed in has none."""
        if not user.is_active:
            return cls(None, user.get_username())
        teams = dict(user.teams.values_list("pk", "name"))
        names = tuple(teams.values())
        return cls(
            user.pk, user.get_username(), user.is_superuser, frozenset(teams), email=user.email, team_names=names
        )

    @property
    def user_ids(self) -> list[int]:
        """For an `__in` lookup, which matches nothing when the actor is nobody. `=None` would match empty relations."""
        return [] if self.user_id is None else [self.user_id]

    def limited_to(self, pipeline_ids: Iterable[int]) -> Self:
        """Within those pipelines an administrator keeps an editor's rights, and outside them has none."""
        only = frozenset(pipeline_ids)
        return replace(self, only_pipelines=only, is_administrator=False, edits_every_pipeline=self.is_administrator)

    def reaches(self, pipeline_id: int) -> bool:
        return self.only_pipelines is None or pipeline_id in self.only_pipelines

    def require_administrator(self) -> None:
        if not self.is_administrator:
            raise Forbidden(note("Only an administrator can do this."))


SYSTEM = Actor(None, "HNS", is_administrator=True)


def actor_of(request: HttpRequest) -> Actor:
    """The actor behind a page's request, read once."""
    if "actor" not in vars(request):
        vars(request)["actor"] = Actor.of(request.user)
    actor: Actor = vars(request)["actor"]
    return actor
