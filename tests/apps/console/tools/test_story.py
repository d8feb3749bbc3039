"""In French and in a browser alone: from three workbooks to a net price and a shipping cost over MCP."""

import re

import pytest
from playwright.sync_api import expect

from apps.pipelines.models import Pipeline
from tests.support.agents import McpAgent
from tests.support.browser import screenshot
from tests.support.drafts import workbook

FILES = {
    "catalogue.xlsx": workbook(
        Catalogue=[
            ["Référence", "Matériau", "Famille", "Prix HT"],
            ["G1", "Gravier roulé 6/10", "Granulats", 12.4],
            ["S2", "Sable fin", "Sables", 9.95],
            ["P3", "Pavé de granit", "Pierres", 48],
        ]
    ),
    "conditions.xlsx": workbook(
        Remises=[
            ["Code client", "Granulats", "Sables", "Pierres"],
            ["C1", 0.1, 0.05, 0.02],
            ["C2", 0.08, 0.04, 0.03],
            ["C3", 0.06, 0.07, 0.01],
        ],
        Paliers=[["À partir de", "Remise quantité"], [1, 0], [10, 0.02], [50, 0.06]],
    ),
    "transport.xlsx": workbook(
        Zones=[["Zone", "Départements"], ["Zone 1", "44, 49"], ["Zone 2", "75, 91 à 95"], ["Zone 3", "13, 83"]],
        Grille=[
            ["Poids", "Zone 1", "Zone 2", "Zone 3"],
            ["0 à 5 t", 40, 110, 150],
            ["5 à 12 t", 65, 170, 230],
            ["12 à 25 t", 90, 240, 320],
            [],
            ["Surcharge gazole : 6,5 % en sus."],
        ],
    ),
}


def press(where, label):
    where.get_by_role("button", name=label).click()


def rest(page):
    expect(page.locator("form[aria-busy]")).to_have_count(0)


def try_with(page, **arguments):
    for label, value in arguments.items():
        page.locator("#trial").get_by_label(label).fill(value)
    press(page, "Essayer")


def start_from(page, pattern):
    page.get_by_role("link", name="Ajouter un outil calculé").click()
    page.get_by_role("link", name=pattern).click()


@pytest.mark.recovery
def test_a_net_price_and_a_shipping_cost_are_built_from_workbooks_and_answer_over_mcp(visit, admin, server):
    page = visit("/admin/packages/package/spreadsheet/", admin, locale="fr-FR", viewport={"width": 1440, "height": 900})
    page.locator("input[name=file]").set_input_files(
        [{"name": name, "mimeType": "", "buffer": content} for name, content in FILES.items()]
    )
    page.locator("main .primary").click()

    start_from(page, "Une remise par client")
    expect(page.get_by_label("La remise, en pourcentage")).to_have_value("")
    screenshot(page, "pattern")
    press(page, "La lire comme un tableau croisé")
    expect(page.get_by_label("La remise, en pourcentage")).not_to_have_value("")
    press(page, "Créer l’outil")

    press(page, "Chercher une ligne")
    step = page.locator(".step").last
    expect(page.locator(".step").nth(4).get_by_label("Nom", exact=True)).to_be_focused()
    page.keyboard.type("Palier")
    step.get_by_label("Dans la table").select_option(label="Paliers")
    step.get_by_label("Colonne", exact=True).select_option(label="À partir de")
    step.get_by_label("Comparaison").select_option(label="vaut au plus")
    step.get_by_label("Insérer un nom").first.select_option("quantite")
    step.get_by_label("Si plusieurs lignes").select_option(label="Prendre la plus grande valeur")
    step.get_by_label("Dans la colonne").select_option(label="À partir de")
    formula = page.locator(".step").nth(3).get_by_label("Formule")
    formula.fill(formula.input_value().replace("; 2)", " * (1 - palier.remise_quantite); 2)"))
    expect(page.locator(".errorlist")).to_contain_text("L’étape palier doit précéder celle-ci")
    rest(page)
    page.reload()
    press(step, "Monter")
    expect(page.locator(".errorlist")).to_have_count(0)
    rest(page)

    try_with(page, Client="C1", Reference="G1", Quantite="60")
    expect(page.locator(".result")).to_contain_text("629,40")
    expect(page.locator(".working-out")).to_contain_text("Paliers · ligne 4")
    press(page, "Garder comme exemple")
    expect(page.locator("#trial .badge.ok")).to_be_visible()
    screenshot(page, "net-price")
    press(page, "Enregistrer l’outil")

    start_from(page, "Une grille par zone")
    press(page, "Créer l’outil")
    try_with(page, Destination="93", Poids="12")
    expect(page.locator(".result")).to_contain_text("170")
    expect(page.locator("#outcome")).to_contain_text("Surcharge gazole")
    expect(page.locator("#tool-parameters")).to_contain_text("Unité t")
    formula = page.locator("#tool-results").get_by_label("Formule")
    rest(page)
    session = page.context.cookies()
    page.context.clear_cookies()
    formula.fill(f"=ARRONDI({formula.input_value()} * 1,065; 2)")
    expect(page.locator("#unsent")).to_be_visible()
    page.context.add_cookies([cookie for cookie in session if "csrf" not in cookie["name"]])
    page.get_by_text("Notes et public", exact=True).click()
    page.get_by_label("Le résultat tient déjà compte").check()
    expect(page.locator(".result")).to_contain_text("181,05")
    expect(page.locator("#outcome")).not_to_contain_text("Surcharge gazole")
    screenshot(page, "shipping")
    press(page, "Enregistrer l’outil")

    expect(page.locator("#examples .badge.ok")).to_be_visible()
    screenshot(page, "draft")
    page.locator("button[name=version]").click()
    expect(page.locator("#tools")).to_contain_text("Chercher la ligne de Paliers où À partir de vaut au plus quantite")
    screenshot(page, "approval")
    page.locator("#decision .primary").click()
    expect(page.locator("#address")).to_be_visible()

    pipeline = Pipeline.objects.get().slug
    agent = McpAgent(f"{server}/mcp/{pipeline}", admin.key)
    net = agent.call("prix_net", client="C2", reference="S2", quantite=10).structured_content
    assert net["result"] == {"prix_unitaire": "9.36", "total": "93.60"}
    assert agent.call("port", destination="44", poids=5).structured_content["result"] == {"prix": "42.60"}

    page.goto(f"/admin/datasets/node/try/{pipeline}/prix_net/")
    page.locator(".trial .primary").click()
    page.locator(".sources li", has_text="catalogue.xlsx").get_by_role("link").click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile(r"Matériau.*Gravier roulé 6/10", re.DOTALL))
    screenshot(page, "source")
