"""A draft is its author's alone."""

from tests.roles.table import ADMINS, STAFF, Route
from tests.support.drafts import draft_of

DRAFT = "/admin/drafts/draft/{draft.pk}"


def arrange(world):
    world.draft = draft_of(world.admin)


ROUTES = [
    Route("GET", "/admin/drafts/draft/", STAFF),
    Route("GET", f"{DRAFT}/", ADMINS),
    Route("POST", f"{DRAFT}/discard/", ADMINS),
]
