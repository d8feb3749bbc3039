"""A secret that was typed beside another field's error is saved with the corrected form, and is in no page."""

import pytest

from apps.connectors.models import Connection
from apps.folders.models import Folder
from apps.llm.models import Provider
from tests.support.pages import form_of, text_of

S3 = {"bucket": "tarifs", "access_key_id": "id", "secret_access_key": "old-secret"}
KINDS = {
    "provider": (Provider, "providers/", {"kind": "openai", "api_key": "old-secret"}, "api_key"),
    "folder": (Folder, "folders/", {"kind": "s3", "settings": S3}, "secret_access_key"),
    "connection": (
        Connection,
        "connections/",
        {"url": "https://crm.invalid", "auth": "bearer", "secret": "old-secret"},
        "secret",
    ),
}


@pytest.mark.parametrize("kind", KINDS)
def test_it_outlasts_two_errors_unless_its_box_is_unticked(admin, kind):
    model, route, values, field = KINDS[kind]
    assert admin.post(route, name="maison", **values).status_code == 201
    page = f"/admin/{model._meta.app_label}/{model._meta.model_name}/{model.objects.get().pk}/change/"

    first = form_of(admin.pages.get(page), field).send(name="", **{field: "new-secret"})
    second = form_of(first, field).send()

    assert text_of(second, ".typed-secret") == "Use what I typed"
    assert "new-secret" not in first.text + second.text
    assert form_of(first, field).send(name="maison", **{f"{field}-typed": []}).status_code == 302
    assert model.objects.get().secrets[field] == "old-secret"
    assert form_of(second, field).send(name="maison").status_code == 302
    assert model.objects.get().secrets[field] == "new-secret"
