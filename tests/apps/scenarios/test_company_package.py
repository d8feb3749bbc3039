import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from apps.agents.models import Assignment
from apps.core.actors import SYSTEM
from apps.pipelines.services import create_pipeline
from tests.support.models import KEY
from tests.support.people import PIPELINE
from tests.support.scenarios import booking, document, job, publish, release_draft, start
from tests.support.services import SIGNING_SECRET

THERE = "pipelines/ailleurs"


def asking(version):
    return job(f"v{version}", {"id": f"ask_{version}", "prompt": "Who are you?"}, role_id="clerk", version=version)


@pytest.fixture
def there(editor):
    return create_pipeline(actor=SYSTEM, slug="ailleurs", name="Ailleurs", editors=[editor.user])


@pytest.fixture
def exported(llm, pipeline, editor):
    """A scenario that asks versions 2 and 3 of the clerk."""
    llm.add_agent(pipeline, "Clerk", instructions="First words.")
    llm.enter_price()
    for words in ("Second words.", "Third words.\nOn two lines: 1e3"):
        editor.patch(f"{PIPELINE}/agents/clerk/", instructions=words)
    publish(editor, document(asking(2), asking(3) | {"needs": ["v2"]}))
    return editor.get(f"{PIPELINE}/company-package/").json()


def take_in(editor, package):
    content = package if isinstance(package, bytes) else json.dumps(package).encode()
    return editor.api.post(f"/api/{THERE}/company-package/", {"file": SimpleUploadedFile("package.json", content)})


def words_run(editor, llm, imported):
    release_draft(editor, editor.get(f"{THERE}/scenario-drafts/{imported['drafts'][0]['id']}/").json(), THERE)
    assert start(editor, pipeline=THERE)["status"] == "succeeded"
    return [request.instructions.partition("\n\n")[0] for request in llm.requests]


def test_an_import_where_the_numbers_differ_runs_the_same_role_text(exported, there, llm, editor):
    llm.add_agent(there, "Clerk", instructions="Third words.\nOn two lines: 1e3")
    for words in ("Local words.", "Current local words."):
        editor.patch(f"{THERE}/agents/clerk/", instructions=words)

    imported = take_in(editor, exported).json()

    assert [(role["exported_version"], role["version"]) for role in imported["roles"]] == [(2, 4), (3, 1)]
    assert editor.get(f"{THERE}/agents/clerk/").json()["instructions"] == "Current local words."
    assert editor.get(f"{THERE}/scenarios/stay/").json()["version"] is None
    assert take_in(editor, exported).json()["roles"] == imported["roles"]
    assert words_run(editor, llm, imported) == ["Second words.", "Third words.\nOn two lines: 1e3"]


def test_a_new_agent_answers_no_chat_and_a_missing_provider_is_told(exported, there, llm, editor):
    for role in exported["roles"]:
        role["provider"] = "theirs"

    imported = take_in(editor, exported).json()

    assert [role["version"] for role in imported["roles"]] == [1, 2]
    assert "no provider or profile named theirs" in imported["roles"][0]["notice"]
    assert there.assignments.get().role == Assignment.Role.STANDBY


def test_an_export_has_no_secret_and_its_import_lists_what_to_supply(hotel, exported, there, editor):
    publish(editor, booking() | {"pipeline_id": "booking"})
    package = editor.get(f"{PIPELINE}/company-package/").json()

    assert [secret for secret in (KEY, SIGNING_SECRET, "127.0.0.1") if secret in json.dumps(package)] == []
    assert take_in(editor, package).json()["to_supply"] == [
        {"name": name, "kind": "Webhook", "through": name, "tools": [name]} for name in ("book", "cancel", "mail")
    ]
    assert len(editor.get(f"{PIPELINE}/company-package/?scenario=booking").json()["scenarios"]) == 1


def test_a_damaged_package_is_refused_and_leaves_nothing(exported, there, editor):
    first, second = exported["roles"]
    for package, told in [
        (b"\x89PNG\0", "control character"),
        (exported["scenarios"][0], "This is not a company package"),
        (exported | {"roles": [first]}, "scenarios[0].jobs[1]: The package lacks version 3 of clerk."),
        (exported | {"roles": [first, second | {"max_turns": 0}]}, "clerk max_turns: "),
        (exported | {"scenarios": [{"format": "hpl/v1"}]}, "scenarios[0].pipeline_id: This field is required."),
    ]:
        assert told in take_in(editor, package).json()["errors"]["file"][0]

    assert (there.assignments.count(), there.scenarios.count()) == (0, 0)
