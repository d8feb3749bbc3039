import json

from django.core.files.uploadedfile import SimpleUploadedFile

from apps.scenarios import runs, versions
from apps.scenarios.format.reading import read
from apps.scenarios.models import Review
from tests.roles.table import EDITORS, EVERYONE, MEMBERS, SIGNED_IN, STAFF, Route
from tests.support.site import eventually

API = "/api/pipelines/ventes"
API_DRAFT = API + "/scenario-drafts/{scenario_draft.pk}"
API_RUN = API + "/runs/{scenario_run.pk}"
API_REVIEW = API + "/reviews/{scenario_review.pk}"
SCENARIOS, RUNS = "/admin/scenarios/scenario", "/admin/scenarios/run"
OF_PIPELINE = SCENARIOS + "/pipeline/{pipeline.pk}"
SCENARIO, RUN = SCENARIOS + "/{scenario.pk}", RUNS + "/{scenario_run.pk}"
NOBODY = frozenset()
STARTER = EDITORS | {"member"}

STEP = {"id": "list", "connector": "tarifs", "tool": "references", "manual_review": True}
DOCUMENT = {"format": "hpl/v1", "pipeline_id": "plan", "name": "Plan", "allowed_connectors": ["tarifs"]}


def source(step):
    return json.dumps(DOCUMENT | {"jobs": [{"id": "job", "steps": [step]}]})


def release(world, step):
    draft = versions.create_draft(actor=world.editor.actor, pipeline=world.pipeline, source=source(step))
    return versions.release_draft(actor=world.editor.actor, draft=draft, sha256=read(draft.source).sound().sha256())


def arrange(world):
    world.scenario = release(world, STEP).scenario
    world.scenario_run = runs.start_run(
        actor=world.member.actor, scenario=world.scenario, input={}, conversation_id=str(world.conversation.pk)
    )
    world.scenario_review = eventually(Review.objects.first)
    release(world, STEP | {"manual_review": False})  # the other tables may need the tool
    world.scenario_draft = versions.create_draft(actor=world.editor.actor, pipeline=world.pipeline, source=source(STEP))


def a_file(world):
    return {"file": SimpleUploadedFile("package.json", b"{}")}


ROUTES = [
    Route("GET", "/api/scenario-schema/", EVERYONE),
    Route("POST", f"{API}/dry-run/", EDITORS, {"source": "{}"}),
    Route("GET", f"{API}/company-package/", EDITORS),
    Route("POST", f"{API}/company-package/", EDITORS, a_file),
    Route("GET", f"{API}/scenario-drafts/", EDITORS),
    Route("POST", f"{API}/scenario-drafts/", EDITORS, {"source": source(STEP)}),
    Route("GET", f"{API_DRAFT}/", EDITORS),
    Route("PATCH", f"{API_DRAFT}/", EDITORS, {"source": "name: x"}),
    Route("DELETE", f"{API_DRAFT}/", EDITORS),
    Route("POST", f"{API_DRAFT}/release/", EDITORS, {"sha256": "0"}),
    Route("GET", f"{API}/scenarios/", MEMBERS),
    Route("GET", f"{API}/scenarios/plan/", MEMBERS),
    Route("PATCH", f"{API}/scenarios/plan/", EDITORS, {"is_paused": True}),
    Route("DELETE", f"{API}/scenarios/plan/", EDITORS),
    Route("POST", f"{API}/scenarios/plan/runs/", MEMBERS),
    Route("GET", f"{API}/scenarios/plan/versions/", EDITORS),
    Route("GET", f"{API}/scenarios/plan/versions/1/", EDITORS),
    Route("POST", f"{API}/scenarios/plan/versions/1/restore/", EDITORS),
    Route("GET", f"{API}/runs/", MEMBERS),
    Route("GET", f"{API_RUN}/", STARTER),
    Route("POST", f"{API_RUN}/cancel/", STARTER),
    Route("POST", f"{API_RUN}/retry-compensations/", EDITORS),
    Route("POST", f"{API_RUN}/mark-repaired/", EDITORS),
    Route("GET", f"{API}/reviews/", EDITORS),
    Route("POST", f"{API_REVIEW}/approve/", EDITORS, lambda world: {"sha256": world.scenario_review.sha256}),
    Route("POST", f"{API_REVIEW}/reject/", EDITORS),
    Route("POST", f"{API_REVIEW}/resolve/", EDITORS, {"outcome": "done"}),
    Route("POST", "/conversations/{conversation.pk}/runs/{scenario_run.pk}/cancel/", frozenset({"member"})),
    Route("GET", "/manual/", SIGNED_IN),
    Route("GET", "/manual/scenarios.md", SIGNED_IN),
    Route("GET", "/manual/images/node.png", SIGNED_IN),
    Route("GET", f"{SCENARIOS}/", STAFF),
    Route("GET", f"{SCENARIOS}/add/", NOBODY),
    Route("GET", f"{OF_PIPELINE}/", EDITORS),
    Route("GET", f"{OF_PIPELINE}/new/", EDITORS),
    Route("POST", f"{OF_PIPELINE}/new/", EDITORS, {"source": source(STEP)}),
    Route("GET", f"{OF_PIPELINE}/export/", EDITORS),
    Route("POST", f"{OF_PIPELINE}/import/", EDITORS, a_file),
    Route("GET", f"{SCENARIO}/", STAFF),  # only redirects
    Route("GET", f"{SCENARIO}/change/", EDITORS),
    Route("POST", f"{SCENARIO}/change/", EDITORS),
    Route("GET", f"{SCENARIO}/history/", EDITORS),
    Route("POST", f"{SCENARIO}/delete/", EDITORS, {"post": "yes"}),
    Route("POST", f"{SCENARIO}/start/", EDITORS),
    Route("GET", SCENARIO + "/drafts/{scenario_draft.pk}/", EDITORS),
    Route("POST", SCENARIO + "/drafts/{scenario_draft.pk}/", EDITORS, {"source": "name: x", "release": "0"}),
    Route("POST", SCENARIO + "/drafts/{scenario_draft.pk}/discard/", EDITORS),
    Route("GET", f"{SCENARIO}/versions/1/", EDITORS),
    Route("POST", f"{SCENARIO}/versions/1/restore/", EDITORS),
    Route("POST", f"{SCENARIO}/versions/1/copy/", EDITORS),
    Route("GET", f"{RUNS}/", STAFF),
    Route("GET", f"{RUNS}/add/", NOBODY),
    Route("GET", f"{RUN}/", STAFF),  # only redirects
    Route("GET", f"{RUN}/change/", EDITORS),
    Route("GET", f"{RUN}/history/", EDITORS),
    Route("POST", f"{RUN}/delete/", NOBODY, {"post": "yes"}),
    Route("POST", f"{RUN}/decide/", EDITORS),
    Route("POST", f"{RUN}/cancel/", EDITORS),
    Route("POST", f"{RUN}/retry/", EDITORS),
    Route("POST", f"{RUN}/repaired/", EDITORS),
]
