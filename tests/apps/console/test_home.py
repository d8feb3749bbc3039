import dataclasses

import pytest
from django.test import Client
from django.utils import timezone

from apps.console.home import page as home
from apps.core import revision
from apps.datasets.models import State, Watch
from apps.sandbox.errors import SandboxUnavailable
from tests.support import tarifs
from tests.support.folders import LocalFolder
from tests.support.pages import text_of
from tests.support.people import NODE, PIPELINE


def attention(person):
    return text_of(person.pages.get("/admin/"), "#attention")


def test_the_home_page_lists_what_needs_each_person(admin, editor, outsider, node, release, watch, settings, tmp_path):
    assert attention(admin) == ""
    editor.hand_in(tarifs.csv(13))
    editor.patch(f"{NODE}/", hold="always")
    editor.hand_in(tarifs.csv(14))
    assert "ventes/tarifs Newer file held tarifs.csv is imported as version 2" in attention(editor)

    release("1.1.0", extra=tarifs.SUPERSTITIOUS)
    settings.HNS_LOCAL_FOLDERS = [tmp_path]
    watch(LocalFolder(tmp_path)).put("tarifs.csv", tarifs.BROKEN)
    assert editor.check_now()["outcome"] == "failed"
    release("1.2.0", approve=False)
    assert "Update failed" in attention(editor)
    assert "Thirteen is unlucky." in attention(editor)
    assert "ventes/tarifs Source failing" in attention(editor)
    assert "tarifs 1.2.0" not in attention(editor)
    assert "tarifs 1.2.0 Awaiting approval" in attention(admin)

    admin.post("pipelines/", slug="achats", name="Achats", editors=["outsider"])
    assert "ventes" not in text_of(outsider.pages.get("/admin/")).lower()


def test_every_door_gives_a_node_the_same_state(pipeline, release, admin, editor, member, workers):
    def require(state):
        pages = [
            attention(editor),
            text_of(editor.pages.get(f"/admin/pipelines/pipeline/{pipeline.pk}/"), ".source"),
            text_of(editor.pages.get("/admin/datasets/node/"), "#result_list"),
            text_of(member.pages.get("/")),
        ]
        assert [editor.get(f"{NODE}/").json()["state"], member.status()["state"]] == [state.value] * 2
        assert [str(state.label) in page for page in pages] == [state != State.SERVING, True, True, True]
        assert state == State.SERVING or "Nothing needs you" not in pages[0]

    def change_the_watch(**values):
        with revision.changing():
            Watch.objects.update_or_create(
                feed=pipeline.nodes.get().only_feed, defaults={"checked_at": timezone.now(), **values}
            )

    release(initial=None, approve=False)
    editor.post(f"{PIPELINE}/nodes/", slug="tarifs", package="tarifs", max_age_seconds=3600)
    require(State.NOT_SERVING)
    admin.decide("approve", admin.get("packages/tarifs/versions/1.0.0/").json())
    require(State.NO_DATA)
    editor.hand_in(tarifs.csv(13))
    require(State.SERVING)
    release("1.1.0", extra=tarifs.SUPERSTITIOUS)
    workers.settle()
    require(State.UPDATE_FAILED)
    change_the_watch(is_unreadable=True)
    require(State.OUTDATED)
    editor.hand_in(tarifs.csv(13, rows=[]))
    require(State.HELD)
    change_the_watch(is_blocking=True)
    require(State.SOURCE_FAILING)
    editor.patch(f"{NODE}/", hidden_tools=["price", "references"])
    require(State.NOT_SERVING)


def test_an_administrator_learns_why_the_sandbox_fails_its_self_test(admin, monkeypatch):
    def old_kernel(config):
        raise SandboxUnavailable("This kernel has no Landlock.")

    monkeypatch.setattr(home, "self_test", old_kernel)
    assert "Self-test failed This kernel has no Landlock." in text_of(admin.pages.get("/admin/"), "#health")


def test_every_page_says_when_the_sandbox_is_off(admin, settings):
    assert text_of(admin.pages.get("/admin/pipelines/pipeline/"), "[role=alert]") == ""
    settings.HNS_SANDBOX = dataclasses.replace(settings.HNS_SANDBOX, confined=False)
    for page in (admin.pages.get("/admin/"), admin.pages.get("/"), Client().get("/admin/", follow=True)):
        assert "The sandbox is off" in text_of(page, "[role=alert]")


def test_the_admin_shows_each_person_only_what_they_can_use(admin, editor, member, pipeline):
    assert "Audit log" in text_of(admin.pages.get("/admin/"), "#site-navigation")
    assert "Audit log" not in text_of(editor.pages.get("/admin/"), "#site-navigation")
    assert admin.pages.get("/admin/auth/group/").status_code == 404
    assert member.pages.get("/admin/", follow=True).redirect_chain[-1][0] == "/"
    assert Client().get("/admin/jobs/job/", follow=True).redirect_chain[-1][0] == "/sign-in/?next=/admin/jobs/job/"


def test_notifications_are_counted_until_they_are_read(admin, editor, pipeline):
    editor.upload_package(tarifs.package())
    assert text_of(admin.pages.get("/admin/core/notification/"), ".bell") == "Notifications 1"
    assert "awaits your approval" not in text_of(editor.pages.get("/admin/core/notification/"))
    page = admin.pages.post("/admin/core/notification/read/", follow=True)
    assert text_of(page, ".bell") == "Notifications"
    assert "tarifs 1.0.0 awaits your approval" in text_of(page)


@pytest.mark.parametrize(
    ("path", "status", "heading"),
    [
        ("/nowhere/", 404, "Page not found"),
        ("/admin/core/auditentry/", 403, "You cannot do this"),
        ("/admin/", 500, "Something went wrong"),
    ],
)
def test_an_error_page_explains_itself_and_runs_no_foreign_script(editor, pipeline, monkeypatch, path, status, heading):
    monkeypatch.setattr(home, "_first_steps", None)
    editor.pages.raise_request_exception = False
    page = editor.pages.get(path)
    assert page.status_code == status
    assert f"<h1>{heading}</h1>" in page.text
    assert page.headers["Content-Security-Policy"].startswith("default-src 'self';")
