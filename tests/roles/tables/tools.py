from apps.drafts.tools import start_tool
from tests.roles.table import ADMINS, Route

DRAFT = "/admin/drafts/draft/{draft.pk}"


def arrange(world):
    start_tool(actor=world.admin.actor, draft=world.draft, typed={"name": "total"})


ROUTES = [
    Route(method, f"{DRAFT}/{page}/", ADMINS)
    for method in ("GET", "POST")
    for page in ("patterns", "patterns/price", "tools/total", "examples")
]
