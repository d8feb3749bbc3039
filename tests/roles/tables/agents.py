"""Agents, sub-pipelines, conversations and batches: their REST routes and their pages."""

from uuid import uuid4

from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import timezone

from apps.agents.services import change_agent, create_agent
from apps.core import files
from apps.core.actors import SYSTEM
from apps.jobs.models import Job
from apps.jobs.services import start_conversation
from apps.jobs.sub_pipelines import add_sub_pipeline
from apps.pipelines.services import create_pipeline
from tests.roles.table import EDITORS, MEMBERS, STAFF, Route

NOBODY, OWNER = frozenset(), frozenset({"member"})
API = "/api/pipelines/ventes"
ADMIN = "/admin/agents/agent"
AGENT, TEAM = ADMIN + "/{assignment.agent_id}", ADMIN + "/pipelines/{pipeline.pk}"
ASSIGNMENT_ACTIONS = ("publish", "discard-draft", "remove")
PAGES, CONVERSATION = "/pipelines/ventes", "/conversations/{conversation.pk}"


def arrange(world):
    pipeline = world.pipeline
    # On standby, so that the other tables' jobs call no model.
    world.assignment = create_agent(actor=SYSTEM, pipeline=pipeline, name="Vendeur", role="standby")
    change_agent(actor=SYSTEM, assignment=world.assignment, draft=True, instructions="Be kind.")
    target = create_pipeline(actor=SYSTEM, slug="stock", name="Stock", editors=[world.editor.user])
    world.link = add_sub_pipeline(actor=SYSTEM, pipeline=pipeline, target=target, name="stock", description="Stock.")
    world.conversation = start_conversation(actor=world.member.actor, pipeline=pipeline)
    world.analysis = Job.objects.create(
        pipeline=pipeline, user=world.member.user, batch=uuid4(), ended_at=timezone.now()
    )
    world.analysis.attachments.create(name="lettre.txt", file=files.store(a_document(world)["files"]))


def a_document(world):
    return {"message": "Sum it up.", "files": SimpleUploadedFile("lettre.txt", b"Bonjour")}


ROUTES = [
    Route("GET", f"{API}/agents/", EDITORS),
    Route("POST", f"{API}/agents/", EDITORS, {"name": "Chef"}),
    Route("GET", f"{API}/agents/vendeur/", EDITORS),
    Route("PATCH", f"{API}/agents/vendeur/", EDITORS, {"instructions": "Be brief."}),
    Route("DELETE", f"{API}/agents/vendeur/", EDITORS),
    Route("GET", f"{API}/agents/vendeur/versions/", EDITORS),
    *(Route("POST", f"{API}/agents/vendeur/{action}/", EDITORS) for action in ("publish", "discard-draft")),
    Route("POST", f"{API}/folder-agents/", EDITORS, {"key": "RH-01"}),
    Route("GET", f"{API}/sub-pipelines/", EDITORS),
    Route("POST", f"{API}/sub-pipelines/", EDITORS, {"name": "again", "target": "stock", "description": "Stock."}),
    Route("GET", f"{API}/sub-pipelines/stock/", EDITORS),
    Route("PATCH", f"{API}/sub-pipelines/stock/", EDITORS, {"is_public": False}),
    Route("DELETE", f"{API}/sub-pipelines/stock/", EDITORS),
    Route("GET", f"{API}/usage/", EDITORS),
    Route("GET", f"{API}/conversations/", MEMBERS),
    Route("POST", f"{API}/conversations/", MEMBERS),
    Route("POST", f"{API}/conversations/", EDITORS, {"is_test": True}),
    Route("GET", f"{API}{CONVERSATION}/", OWNER),
    Route("DELETE", f"{API}{CONVERSATION}/", OWNER),
    Route("POST", f"{API}/batches/", MEMBERS, a_document),
    Route("GET", API + "/batches/{analysis.batch}/", EDITORS | OWNER),
    Route("POST", API + "/jobs/{analysis.pk}/stop/", EDITORS | OWNER),
    # The admin
    Route("GET", f"{ADMIN}/", STAFF),
    Route("GET", f"{ADMIN}/add/", NOBODY),
    Route("GET", f"{ADMIN}/usage/", STAFF),
    Route("GET", f"{AGENT}/", STAFF),  # only redirects
    Route("GET", f"{AGENT}/change/", EDITORS),
    Route("GET", f"{AGENT}/history/", EDITORS),
    Route("GET", f"{AGENT}/delete/", NOBODY),
    *(Route("GET", f"{TEAM}/{page}", EDITORS) for page in ("", "usage/", "add/", "attach/", "add-sub-pipeline/")),
    Route("GET", ADMIN + "/assignments/{assignment.pk}/", EDITORS),
    *(Route("POST", f"{ADMIN}/assignments/{{assignment.pk}}/{action}/", EDITORS) for action in ASSIGNMENT_ACTIONS),
    Route("GET", ADMIN + "/sub-pipelines/{link.pk}/", EDITORS),
    Route("POST", ADMIN + "/sub-pipelines/{link.pk}/remove/", EDITORS),
    # The chat
    Route("GET", f"{PAGES}/chat/", MEMBERS),
    Route("POST", f"{PAGES}/chat/", MEMBERS, {"message": "Bonjour"}),
    Route("GET", f"{PAGES}/test/", EDITORS),
    Route("POST", f"{PAGES}/test/", EDITORS, {"message": "Bonjour"}),
    Route("GET", f"{CONVERSATION}/", OWNER),
    Route("POST", f"{CONVERSATION}/", OWNER, {"message": "Bonjour"}),
    Route("POST", f"{CONVERSATION}/stop/", OWNER),
    Route("POST", f"{CONVERSATION}/delete/", OWNER),
    Route("POST", f"{PAGES}/documents/", MEMBERS, a_document),
    Route("GET", PAGES + "/documents/{analysis.batch}/", EDITORS | OWNER),
    Route("POST", PAGES + "/documents/{analysis.batch}/stop/", EDITORS | OWNER),
    Route("GET", PAGES + "/documents/{analysis.batch}/workbook/", EDITORS | OWNER),
]
