from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone
from playwright.sync_api import expect

from apps.llm.models import DefaultModel, Provider
from tests.support.openrouter import KEY, SONNET, OpenRouter, listed
from tests.support.pages import forms_of, text_of
from tests.support.people import PIPELINE

CATALOGUE, FOLDER = "/admin/llm/cataloguemodel/", "/admin/manifest/manifest/"


def test_saving_and_testing_a_first_provider_fills_the_catalogue(admin):
    with OpenRouter() as service:
        form = {"name": "router", "kind": "openrouter", "base_url": service.base_url, "api_key": KEY, "_test": "1"}
        saved = admin.pages.post("/admin/llm/provider/add/", form, follow=True)

    assert "the key is accepted" in text_of(saved, "body")
    assert SONNET in text_of(admin.pages.get(CATALOGUE))
    assert KEY not in saved.text

    path = saved.request["PATH_INFO"]
    moved = {"name": "router", "kind": "openrouter", "base_url": "http://127.0.0.1:1/v1"}
    assert "enter the key again" in text_of(admin.pages.post(path, moved))
    admin.pages.post(path, moved | {"forget_key": "on"})
    assert not Provider.objects.get().has_key


def test_the_default_model_is_changed_from_the_providers(admin, openrouter):
    path, provider = "/admin/llm/provider/default-model/", openrouter.provider.pk

    assert "Give the model's id" in text_of(admin.pages.post(path, {"provider": provider, "model": "Claude Opus"}))
    listing = admin.pages.post(path, {"provider": provider, "model": "acme/one"}, follow=True)

    assert DefaultModel.get().model == "acme/one"
    assert "use acme/one, at router" in text_of(listing)


def test_the_catalogue_has_three_views_and_warns_administrators_alone(admin, editor, pipeline, openrouter):
    soon = timezone.localdate() + timedelta(days=2)
    openrouter.publish(
        listed("a/late", expires="2090-01-01", can=["tools"]),
        listed("b/soon", expires=str(soon), prices=("0.000000075", "-1")),
        listed("c/<b>bold</b>"),
    )
    editor.post(f"{PIPELINE}/agents/", name="Vendeur", mode="model", model="b/soon")
    admin.post("profiles/", name="sobre", model="a/late", max_input_price=1)

    def names(view):
        return text_of(editor.pages.get(CATALOGUE + view), "tbody .field-name")

    assert names("") == "a/late b/soon c/<b>bold</b>"
    assert (names("structured/"), names("expiring/")) == ("b/soon c/<b>bold</b>", "b/soon a/late")
    assert names("?q=soon") == "b/soon"
    assert "b/soon 200,000 64,000 0.0750 —" in text_of(editor.pages.get(CATALOGUE))
    for path in (CATALOGUE, "/admin/"):
        assert "It is used by: Vendeur" in text_of(admin.pages.get(path))
        assert "It is used by" not in text_of(editor.pages.get(path))
    for path in ("/admin/", "/admin/llm/profile/"):
        assert "above the ceiling" in text_of(admin.pages.get(path))


def test_lists_cost_the_same_queries_however_long_they_are(admin, vault, openrouter):
    def grow(numbers):
        openrouter.publish(*(listed(f"acme/m{number}") for number in range(numbers.stop)))
        for number in numbers:
            admin.post("providers/", name=f"p{number}", kind="openai", base_url=openrouter.url)
            admin.post("profiles/", name=f"p{number}", provider="router", model=f"acme/m{number}", min_context=10**6)
            vault.configure(f"ADV/{number} - Agent", {"profil": f"p{number}"})
        vault.scan()
        with CaptureQueriesContext(connection) as queries:
            for path in (CATALOGUE, FOLDER, "/admin/llm/provider/", "/admin/llm/profile/"):
                assert admin.pages.get(path).status_code == 200
            assert admin.get("profiles/").status_code == 200
        return len(queries)

    admin.pages.get(FOLDER)
    assert grow(range(1, 2)) == grow(range(2, 6))


def test_an_administrator_chooses_the_folder_and_watches_it_being_scanned(admin, local_folder, visit):
    admin.post("folders/", name="agents", kind="local", settings=local_folder.settings)
    local_folder.put("ADV/01 - Devis/config_agent.json", b'{"mode": "dynamic"}')
    local_folder.put("ADV/02 - Relances/config_agent.json", b"{,}")
    page = visit(FOLDER, admin)

    page.get_by_label("External folder").select_option(label="agents")
    page.get_by_role("button", name="Use this folder").click()
    expect(page.get_by_text("is not valid JSON, at line 1")).to_be_visible()
    expect(page.get_by_text("No pipeline can use these agents yet.")).to_be_visible()

    local_folder.put("ADV/02 - Relances/config_agent.json", b"{}")
    page.get_by_role("button", name="Scan now").click()
    expect(page.get_by_text("Agents: 1. Shells: 1. Problems: 0.")).to_be_visible()

    page.get_by_role("button", name="Make a key").click()
    key = page.locator("#secret code").inner_text()
    assert page.request.post("/api/manifest/webhook/", headers={"Authorization": f"Bearer {key}"}).status == 202
    assert key not in admin.pages.get(FOLDER).text


def test_an_expiring_or_unknown_model_is_flagged_where_it_is_chosen(admin, editor, pipeline, openrouter):
    openrouter.publish(listed(SONNET), listed("a/late", expires="2090-01-01"), listed("a/mute", can=[]))
    editor.post(f"{PIPELINE}/agents/", name="Vendeur")
    agent = pipeline.assignments.get().get_absolute_url()
    pages = [(editor, agent), (admin, "/admin/llm/profile/add/"), (admin, "/admin/llm/provider/default-model/")]

    for person, page in pages:
        saved = forms_of(person.pages.get(page))[0].send(follow=True, name="New", mode="model", model="a/late")
        assert "The model a/late expires on 2090-01-01." in text_of(saved)
    for model, words in [("a/typo", "a/typo is not in the catalogue."), ("a/mute", "a/mute cannot call tools.")]:
        forms_of(editor.pages.get(agent))[0].send(model=model)
        assert words in text_of(editor.pages.get(agent), ".model-choice")
