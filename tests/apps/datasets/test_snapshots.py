from apps.pipelines import snapshot
from tests.support import tarifs


def test_new_data_reloads_its_own_pipeline_a_key_none_and_a_change_of_rights_all(purchases, member, admin, monkeypatch):
    def prices():
        calls = [
            member.post(f"pipelines/{slug}/tools/price/", arguments={"sku": "A1"}) for slug in ("ventes", "achats")
        ]
        return [call.json()["result"]["total"] if call.status_code == 200 else None for call in calls]

    assert prices() == ["10.00", "6.00"]
    taken, take = [], snapshot.take_snapshot
    monkeypatch.setattr(snapshot, "take_snapshot", lambda pipeline: taken.append(pipeline.slug) or take(pipeline))

    admin.hand_in(tarifs.csv(7), node="pipelines/achats/nodes/tarifs")
    assert (prices(), taken) == (["10.00", "7.00"], ["achats"])

    key = admin.post("keys/", user="member").json()
    assert admin.delete(f"keys/{key['id']}/").status_code == 204
    assert (prices(), taken) == (["10.00", "7.00"], ["achats"])

    admin.patch("pipelines/ventes/", teams=[])
    admin.hand_in(tarifs.csv(8), node="pipelines/achats/nodes/tarifs")
    assert prices() == [None, "8.00"]
