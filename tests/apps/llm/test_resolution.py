from decimal import Decimal

import pytest

from apps.core.errors import Refused
from apps.llm.models import Profile
from apps.llm.resolution import Choice, resolve
from tests.support.openrouter import KEY, SONNET, listed, notices

OLLAMA = {"name": "ollama", "kind": "openai", "base_url": "http://127.0.0.1:1/v1"}


def named(model, **others):
    return resolve(Choice("model", model=model, **others))


def test_with_no_provider_it_says_what_to_do(admin):
    with pytest.raises(Refused, match="An administrator can add one"):
        resolve(Choice())
    assert admin.get("default-model/").json() == {"provider": None, "model": SONNET, "temperature": None}
    assert "provider first" in admin.patch("default-model/", model="x").json()["message"]


def test_dynamic_follows_the_default_and_an_agents_own_temperature_comes_first(admin, openrouter):
    assert (resolve(Choice()).model, resolve(Choice()).temperature) == (SONNET, None)

    admin.post("providers/", **OLLAMA)
    admin.patch("default-model/", provider="ollama", model="llama3.3:70b", temperature="0.7")

    resolved = resolve(Choice())
    assert (resolved.provider.name, resolved.model, resolved.temperature) == ("ollama", "llama3.3:70b", Decimal("0.7"))
    assert resolve(Choice(temperature=Decimal(0))).temperature == 0


def test_declaring_or_deleting_a_provider_never_sends_an_agent_to_another(admin):
    admin.post("providers/", **OLLAMA)
    admin.post("providers/", name="cloud", kind="openrouter", api_key=KEY)

    assert named("llama3.3").provider.name == "ollama"
    assert "serves the default model" in admin.delete("providers/ollama/").json()["message"]
    assert admin.patch("default-model/", provider=None).status_code == 400
    assert [admin.delete(f"providers/{name}/").status_code for name in ("cloud", "ollama")] == [204, 204]


def test_one_edit_of_a_profile_moves_its_agents_and_one_in_use_stays(admin, editor, pipeline, openrouter):
    admin.post("profiles/", name="rapide", model="acme/one", temperature=0.1)
    editor.post("pipelines/ventes/agents/", name="Vendeur", mode="profil", profile="rapide")
    choice = Choice("profil", profile_id=Profile.objects.get().pk)
    assert (resolve(choice).model, resolve(choice).temperature) == ("acme/one", Decimal("0.1"))

    admin.patch("profiles/rapide/", model="acme/two")

    assert resolve(choice).model == "acme/two"
    assert "used by Vendeur" in admin.delete("profiles/rapide/").json()["message"]


def test_the_catalogue_gives_prices_and_says_how_to_ask_for_an_output(admin, openrouter):
    openrouter.publish(
        listed(SONNET),
        listed(f"{SONNET}:free", prices=("0", "0"), can=["tools"]),
        listed("acme/json-only", can=["tools", "response_format"]),
    )

    for name in (SONNET, f"{SONNET}:nitro", f"{SONNET}-20260217"):
        resolved = named(name, temperature=Decimal(1))
        assert (resolved.model, resolved.supports_structured_outputs, resolved.temperature) == (name, True, 1)
        assert resolved.price == (Decimal("0.000003"), Decimal("0.000015"))
    assert (named(f"{SONNET}:free").price.input, named(f"{SONNET}:free").supports_structured_outputs) == (0, False)
    json_only = named("acme/json-only", temperature=Decimal(1))
    assert (json_only.supports_structured_outputs, json_only.temperature) == (False, None)
    assert named("acme/out-today").price is None
    with pytest.raises(Refused, match="not a model of the provider router"):
        named("llama3.3")

    admin.post("providers/", **OLLAMA)
    admin.patch("default-model/", provider="ollama")
    assert (named(SONNET).price, named(SONNET).supports_structured_outputs) == (None, False)


def test_the_first_default_works_with_anthropic_as_the_only_provider(admin):
    admin.post("providers/", name="claude", kind="anthropic", api_key=KEY)

    assert resolve(Choice()).model == "claude-sonnet-4-6"


def test_a_model_outside_its_profiles_bounds_is_reported_once_and_still_used(admin, openrouter):
    openrouter.publish(listed(SONNET), listed("openrouter/auto", prices=("-1", "-1")))
    limits = {"min_context": 200_000, "max_input_price": 3, "max_output_price": 15}
    assert admin.post("profiles/", name="juste", model=SONNET, **limits).json()["problem"] == ""
    assert "(? USD" in admin.post("profiles/", name="auto", model="openrouter/auto", **limits).json()["problem"]
    assert "cannot be checked" in admin.patch("profiles/auto/", model="acme/unknown").json()["problem"]

    for _ in range(2):
        openrouter.publish(listed(SONNET, context=100_000, prices=("0.000003", "0.0000225")))

    [notice] = notices("profile_out_of_bounds")
    assert "below the floor of 200000" in notice
    assert "(22.5 USD a million tokens) is above the ceiling of 15." in notice
    assert "input price" not in notice
    assert resolve(Choice("profil", profile_id=Profile.objects.get(name="juste").pk)).model == SONNET
