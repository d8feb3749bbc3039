"""The page for choosing a calculator's cells belongs to its draft."""

from tests.roles.table import ADMINS, Route

ROUTES = [Route("GET", "/admin/drafts/draft/{draft.pk}/calculator/", ADMINS)]
