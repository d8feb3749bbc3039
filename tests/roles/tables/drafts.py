"""A draft is its author's alone."""

from apps.core.actors import Actor
from apps.drafts.submitting import submit_draft
from tests.roles.table import ADMINS, STAFF, Route
from tests.support.drafts import draft_of

DRAFT = "/admin/drafts/draft/{draft.pk}"


def arrange(world):
    world.declared_version = submit_draft(actor=Actor.of(world.admin.user), draft=draft_of(world.admin, name="made"))
    world.draft = draft_of(world.admin)


ROUTES = [
    Route("GET", "/admin/drafts/draft/", STAFF),
    Route("GET", f"{DRAFT}/", ADMINS),
    Route("POST", f"{DRAFT}/discard/", ADMINS),
    *(Route("GET", f"{DRAFT}/{page}/", ADMINS) for page in ("files", "union", "tables/plants")),
    *(Route("POST", f"{DRAFT}/files/{button}/", ADMINS) for button in ("add", "replace", "remove")),
    *(Route("POST", f"{DRAFT}/tables/plants/{button}/", ADMINS) for button in ("leave", "empty")),
    Route("GET", "/admin/packages/packageversion/{declared_version.pk}/sample/", ADMINS),
]
