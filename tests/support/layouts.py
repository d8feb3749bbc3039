"""Price lists laid out at random in the ways that people do, with the rows that they truly hold."""

import random
from dataclasses import dataclass, field

from tests.support.sheets import Styled

WORDS = ["Thé", "Miel", "Riz", "Sel", "Café", "Huile", "Farine", "Sucre", "Lait", "Noix", "Cacao", "Poivre"]
FAMILIES = ["Épicerie", "Boissons", "Frais", "Hygiène", "Surgelés"]
MONTHS = ["mars", "avril"]
PRICE = "Montant"


@dataclass
class Sheet:
    rows: list = field(default_factory=list)
    merges: list = field(default_factory=list)
    truth: list = field(default_factory=list)  # the name and price of each product


class Layout:
    """The choices stay from one month to the next. The products and their prices do not."""

    def __init__(self, seed):
        self.seed = seed
        pick = random.Random(seed)
        self.kind = pick.choice(["xlsx", "csv", "ods"])
        self.columns = [
            *["Réf"] * pick.choice([0, 1]),
            "Nom",
            *["Marque"] * pick.choice([0, 1]),
            *["Stock"] * pick.choice([0, 1]),
            PRICE,
        ]
        self.margin = pick.choice([0, 0, 2])
        self.has_title, self.has_footnote, self.has_upper_header, self.has_words = (
            pick.random() < 0.4 for _ in range(4)
        )
        self.has_upper_header &= "Stock" in self.columns
        self.sections = pick.choice([None, None, "capitals", "after a gap", "header again"])
        self.subtotal = self.sections and pick.choice([None, "Sous-total", "Total {}", "{} Total", ""])
        self.total = pick.choice([None, "Total", "TOTAL GÉNÉRAL", "Sum of all items", "Razem", ""])
        self.has_formulas, self.has_gap_before_total = pick.random() < 0.4, pick.random() < 0.4
        self.has_average = bool(self.total) and pick.random() < 0.3
        self.neighbour = pick.choice([None, None, "under", "beside"])
        self.size = pick.choice([3, 5, 12, 12, 110])

    def __repr__(self):
        return repr(vars(self))

    def sheet(self, month):
        pick, sheet = random.Random(f"{self.seed} {month}"), Sheet()
        if self.has_title:
            sheet.rows += [[f"Tarif de {MONTHS[month]} 2027"], []]
        top = len(sheet.rows)
        for number, family in enumerate(FAMILIES[: 3 + month] if self.sections else [None]):
            self._open(sheet, family, is_first=not number)
            start, first = len(sheet.rows), len(sheet.truth)
            for _ in range(self.size + pick.randrange(3)):
                self._product(sheet, pick)
            if isinstance(self.subtotal, str):
                self._figure(sheet, self.subtotal.format(family), sum(_prices(sheet.truth[first:])), start)
        self._close(sheet, top)
        self._add_neighbour(sheet, top)
        sheet.rows = [[None] * self.margin + row if row else [] for row in sheet.rows]
        return sheet

    def _open(self, sheet, family, *, is_first):
        header = [[*[None] * (len(self.columns) - 2), "Dépôt", None]] * self.has_upper_header + [list(self.columns)]
        if self.sections == "header again":
            sheet.rows += [[]] * (not is_first) + [[family], *header]
            return
        sheet.rows += header * is_first
        if family:
            sheet.rows += [[family.upper()]] if self.sections == "capitals" else [[]] * (not is_first) + [[family]]

    def _product(self, sheet, pick):
        count = len(sheet.truth)
        name = f"{pick.choice(WORDS)} lot {count}"
        price = "sur devis" if self.has_words and count % 7 == 2 else pick.randrange(100, 9000) / 100
        cells = {"Réf": f"A{count:03}", "Nom": name, "Marque": pick.choice(["Alba", "Total", "Brio"])}
        cells |= {"Stock": pick.randrange(1, 500), PRICE: price}
        sheet.rows.append([cells[column] for column in self.columns])
        sheet.truth.append((name, None if isinstance(price, str) else price))

    def _figure(self, sheet, label, amount, start, function="SUBTOTAL(9,"):
        letter = "ABCDEFGH"[self.margin + len(self.columns) - 1]
        formula = f"={function}{letter}{start + 1}:{letter}{len(sheet.rows)})" if self.has_formulas else ""
        sheet.rows.append([label or None, *[None] * (len(self.columns) - 2), Styled(round(amount, 2), formula=formula)])

    def _close(self, sheet, top):
        prices = _prices(sheet.truth)
        if isinstance(self.total, str):
            sheet.rows += [[]] * self.has_gap_before_total
            self._figure(sheet, self.total, sum(prices), top + 1)
        if self.has_average:
            self._figure(sheet, "Moyenne", sum(prices) / len(prices), top + 1, "AVERAGE(")
        if self.has_footnote:
            sheet.rows += [[], ["Port en sus : 8,5 % du montant"]]

    def _add_neighbour(self, sheet, top):
        other = [["Zone", "Jours", "Port"], ["Nord", 2, 1000], ["Sud", 3, 2000]]
        if self.neighbour == "under":
            sheet.rows += [[], *other]
        elif self.neighbour == "beside" and len(sheet.truth) > 5:
            for number, row in enumerate(other, top + (self.sections == "header again") + self.has_upper_header):
                own = sheet.rows[number]
                sheet.rows[number] = own + [None] * (len(self.columns) + 1 - len(own)) + row


def _prices(products):
    return [price for _name, price in products if price]
