"""A quarry's price lists, and a declaration of their tables, for the editor of computed tools."""

import io

from apps.drafts.zips import zip_of
from apps.packages.uploads import Sample, upload_package
from tests.support.drafts import draft_of

FILES = {
    "catalogue": "Référence;Matériau;Famille;Prix HT\nG1;Gravier 6/10;Granulats;12,40\nS2;Sable fin;Sables;9,95\n",
    "remises": "Code client;Famille;Remise\nC1;Granulats;10%\nC1;Sables;5%\nC2;Granulats;8\n",
    "paliers": "À partir de;Remise quantité\n1;0%\n10;2%\n50;6%\n",
    "zones": "Zone;Départements\nProche;44, 49\nLoin;75, 91 à 95\n",
    "grille": "Poids;Zone;Prix\n0 à 5;Proche;40\n6 à 25;Proche;90\n0 à 5;Loin;110\n6 à 25;Loin;240\n",
    "historique": "Référence;Prix;Valable du;Valable au\nG1;11,80;15/01/2026;31/12/2026\nG1;12,40;01/01/2027;\n",
    "offres": "Fournisseur;Référence;Prix\nCarrière Nord;G1;7,10\nCarrière Sud;G1;6,85\n",
}
NUMBER = {"type": "number"}
COLUMNS = {
    "catalogue": {
        "reference": {"header": "Référence", "key": True},
        "materiau": {"header": "Matériau"},
        "famille": {"header": "Famille"},
        "prix": {"header": "Prix HT", **NUMBER},
    },
    "remises": {"client": {"header": "Code client"}, "famille": {}, "taux": {"header": "Remise", **NUMBER}},
    "paliers": {"seuil": {"header": "À partir de", "type": "integer"}, "taux": {"header": "Remise quantité", **NUMBER}},
    "zones": {"zone": {}, "departements": {"header": "Départements", "type": "codes"}},
    "grille": {"poids": {"type": "band", "key": True}, "zone": {"key": True}, "prix": NUMBER},
    "historique": {
        "reference": {},
        "prix": NUMBER,
        "du": {"header": "Valable du", "type": "date"},
        "au": {"header": "Valable au", "type": "date", "open": True},
    },
    "offres": {"fournisseur": {}, "reference": {}, "prix": NUMBER},
}


def declaration(*kinds):
    return {
        "name": "carriere",
        "version": "1.0.0",
        "language": "en",
        "accepts": [],
        "files": {kind: {"accepts": [f"{kind}*.csv"]} for kind in kinds or FILES},
        "tables": {kind: {"file": kind, "columns": COLUMNS[kind]} for kind in kinds or FILES},
    }


def draft(person, *kinds, **keys):
    samples = {kind: (f"{kind}.csv", FILES[kind].encode()) for kind in kinds or FILES}
    return draft_of(person, samples, **declaration(*kinds) | keys)


def upload(person, draft):
    """The draft as a version, with its files as samples."""
    samples = [Sample(each.file, each.name, each.kind) for each in draft.files.all()]
    return upload_package(actor=person.actor, content=io.BytesIO(zip_of(draft, draft.manifest)), samples=samples)[0]
