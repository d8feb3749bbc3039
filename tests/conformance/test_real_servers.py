"""One story against a real server for each stand-in that has one: `make test-conformance`."""

import io
import random
from contextlib import closing

import pytest
from django.test import Client

from apps.accounts.models import User
from apps.core import files
from hns_site import environment
from tests.conformance.real_servers import Glewlwyd, SeaweedFS
from tests.support import tarifs
from tests.support.folders import S3Folder
from tests.support.installation import PASSWORD
from tests.support.pages import text_of
from tests.support.shop import SECRET_KEY, storage_url

pytestmark = pytest.mark.conformance


@pytest.fixture(scope="module")
def s3():
    with SeaweedFS() as server:
        yield server


def test_a_node_follows_a_folder_in_s3(s3, watch, editor, member):
    folder = S3Folder(s3)
    folder.put("tarifs.csv", tarifs.csv(12))
    watch(folder)
    assert (member.price(), editor.check_now()["outcome"]) == ("12.00", "unchanged")

    folder.put("tarifs.csv", tarifs.csv(13))

    assert member.price() == "13.00"


def test_a_file_is_kept_in_s3_and_fetched_again(s3, settings, monkeypatch, tmp_path, transactional_db):
    monkeypatch.setenv("HNS_STORAGE_URL", storage_url(s3, s3.new_bucket()))
    settings.HNS_HOME, settings.HNS_BUCKET = tmp_path, environment.bucket()
    storage = {"BACKEND": "apps.operations.s3.BucketStorage", "OPTIONS": settings.HNS_BUCKET}
    settings.STORAGES = {**settings.STORAGES, "default": storage}
    content = random.randbytes(9 * 2**20)  # large enough to be sent in parts

    sha256 = files.store(io.BytesIO(content)).sha256
    files.local_path(sha256).unlink()

    assert files.local_path(sha256).read_bytes() == content


def test_someone_signs_in_through_openid_connect_and_gets_their_groups_pipelines(pipeline, settings):
    client = {
        "client_id": "hns",
        "password": SECRET_KEY,
        "redirect_uri": ["http://localhost/sign-in/company/callback/"],
    }
    lea = {"username": "lea", "password": PASSWORD, "name": "Léa Martin", "email": "lea@example.com"}
    browser = Client(headers={"Host": "localhost"})
    with Glewlwyd() as provider:
        settings.HNS_OIDC_ISSUER = provider.set_up(client=client, user=lea | {"groups": ["Ventes", "Cantine"]})
        settings.HNS_OIDC_CLIENT_ID, settings.HNS_OIDC_CLIENT_SECRET = "hns", SECRET_KEY

        away = browser.post("/sign-in/company/").url
        with closing(provider.session_of("lea", PASSWORD)) as there:  # what its own pages send, once she has agreed
            there.put(
                f"{provider.url}/api/auth/grant/hns", json={"scope": " ".join(provider.SCOPES)}
            ).raise_for_status()
            back = there.get(f"{away}&g_continue").headers["location"]
        page = browser.get(back, follow=True)

    assert "Ventes" in text_of(page), back
    user = User.objects.get(username="lea")
    assert (user.get_full_name(), user.email, user.is_from_company) == ("Léa Martin", "lea@example.com", True)
