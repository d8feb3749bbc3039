import tomllib
from pathlib import Path

from bs4 import BeautifulSoup
from django.template import Context, Template
from django.utils import translation

from hns.declared.package import Declared
from hns.manifest.faults import parse_manifest

NURSERY = (Path(__file__).parents[4] / "examples/pepiniere/hns.toml").read_text()


def sentences(tool, declaration=NURSERY, earlier=None):
    now, before = (each and Declared(parse_manifest(tomllib.loads(each))) for each in (declaration, earlier))
    template = Template("{% load tools %}{% tool_in_sentences now tool before %}")
    page = BeautifulSoup(template.render(Context({"now": now, "tool": tool, "before": before})), "html.parser")
    return [" ".join(line.get_text().split()) for line in page.select("p")]


def test_a_tool_reads_as_sentences_with_the_files_own_headers():
    assert sentences("port") == [
        "departement Text.",
        "poids Number (kg). At least 0.",
        "Check that poids <= 300, or else stop and say “Au-delà de 300 kg, le transport est sur devis.”",
        "secteur Find the row of Zones where Départements holds departement.",
        "tarif Find the row of Grille where Poids holds poids and Zone equals secteur.zone.",
        "port = ROUND(tarif.prix * (1 + 6.5%), 2)",
        "Agents do not get the titles and footnotes of its tables.",
    ]
    assert sentences("moins_cher")[1].endswith("whose Prix unitaire is lowest. In a tie, take the first.")
    assert sentences("moins_cher")[-1] == "Only the audience achats may call it."
    assert sentences("commande")[2:4] == [
        "detail Call the tool prix_net for each line of lignes.",
        "envoi Call the tool port. Give it poids = SUM(detail.poids).",
    ]
    assert sentences("prix_du_jour")[4].endswith("Au is no earlier than le. If there is none, go on with an empty row.")
    assert sentences("get_plantes") == []


def test_in_french_formulas_are_spelt_as_in_a_french_excel():
    with translation.override("fr"):
        said = sentences("prix_net")

    assert "unitaire Calculer ARRONDI(plante.prix * (1 - remise.taux) * (1 - palier.taux); 2)." in said
    assert any(line.startswith("palier Chercher la ligne de Paliers où A partir de vaut au plus") for line in said)


def test_beside_an_earlier_version_only_what_changed_is_marked_and_typed_text_stays_text():
    changed = NURSERY.replace("6.5%", "8%").replace("sur devis.", "<b>sur devis</b>.")

    assert [line for line in sentences("port", changed, NURSERY) if line.startswith(("Before", "Now"))] == [
        "Before Check that poids <= 300, or else stop and say “Au-delà de 300 kg, le transport est sur devis.”",
        "Now Check that poids <= 300, or else stop and say “Au-delà de 300 kg, le transport est <b>sur devis</b>.”",
        "Before port = ROUND(tarif.prix * (1 + 6.5%), 2)",
        "Now port = ROUND(tarif.prix * (1 + 8%), 2)",
    ]
