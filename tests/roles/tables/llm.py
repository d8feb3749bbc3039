"""Providers, profiles, the model catalogue and the agents' folder."""

from django.utils import timezone

from apps.agents.manifest.models import Scan
from apps.core.actors import SYSTEM
from apps.llm.services import create_profile, declare_provider, enter_price
from tests.roles.table import ADMINS, STAFF, Route
from tests.roles.tables.admin import NOBODY, model_routes

PROVIDER, PROFILE, PRICE = "/api/providers/maison/", "/api/profiles/rapide/", "/api/prices/{price.pk}/"
CATALOGUE, MANIFEST = "/admin/llm/cataloguemodel/", "/admin/manifest/manifest/"
DOCUMENTS = ("catalogue", "view_native_output_schema", "view_expiration", "view_capacity")


def arrange(world):
    # Testing it reaches the world's own web server, which is no provider.
    world.provider = declare_provider(actor=SYSTEM, name="maison", kind="openai", base_url=world.server + "/static")
    world.profile = create_profile(actor=SYSTEM, name="rapide", model="acme/fast")
    world.price = enter_price(actor=SYSTEM, provider=world.provider, model="acme/fast", input_price=1, output_price=2)
    world.scan = Scan.objects.create(ended_at=timezone.now())
    world.settings.HNS_CONFIG_DIRECTORY = world.tmp_path / "config"


ROUTES = [
    *model_routes("llm/provider", "provider", listing=ADMINS, view=ADMINS, add=ADMINS, change=ADMINS, delete=ADMINS),
    *model_routes("llm/profile", "profile", listing=STAFF, view=STAFF, add=ADMINS, change=ADMINS, delete=ADMINS),
    *model_routes("llm/price", "price", listing=STAFF, view=STAFF, add=ADMINS, change=ADMINS, delete=ADMINS),
    *(Route(method, "/admin/llm/provider/default-model/", ADMINS) for method in ("GET", "POST")),
    *(Route("GET", CATALOGUE + view, STAFF) for view in ("", "structured/", "expiring/")),
    Route("POST", f"{CATALOGUE}refresh/", ADMINS),
    Route("GET", MANIFEST, ADMINS),
    *(Route("POST", MANIFEST + action, ADMINS) for action in ("", "scan/", "webhook-key/")),
    # REST
    *(
        Route("GET", path, STAFF)
        for path in ("/api/providers/", PROVIDER, "/api/profiles/", PROFILE, "/api/prices/", PRICE)
    ),
    *(
        Route("POST", path, ADMINS)
        for path in ("/api/providers/", f"{PROVIDER}test/", "/api/profiles/", "/api/prices/")
    ),
    *(Route(method, path, ADMINS) for method in ("PATCH", "DELETE") for path in (PROVIDER, PROFILE, PRICE)),
    Route("GET", "/api/default-model/", STAFF),
    Route("PATCH", "/api/default-model/", ADMINS),
    Route("GET", "/api/catalogue/", STAFF),
    Route("POST", "/api/catalogue/refresh/", ADMINS),
    *(Route("GET", f"/api/catalogue/{name}.json", STAFF) for name in DOCUMENTS),
    *(Route("GET", f"/api/manifest/{path}", ADMINS) for path in ("", "agents.json", "scans/", "scans/{scan.pk}/")),
    Route("PATCH", "/api/manifest/", ADMINS),
    Route("POST", "/api/manifest/scans/", ADMINS),
    *(Route(method, "/api/manifest/webhook-key/", ADMINS) for method in ("POST", "DELETE")),
    Route("POST", "/api/manifest/webhook/", NOBODY),  # it takes no person's key
]
