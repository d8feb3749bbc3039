"""Seeded, so that a failure comes back on every run."""

import csv
import io
import random
import unicodedata
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated

import pytest

import hns
from tests.support.sheets import FORMATS, WORKBOOKS, Failed, Styled, load, read, rezip, save, write

MONTHS = "janvier février mars avril mai juin juillet août septembre octobre novembre décembre"
WORDS = ["Crème", "bœuf", "thé", "à l'unité", "5 kg", "NA", "n° 2", 'pot "maxi"', "a;b", "a, b", "x|y", "Total", "été"]
HEADERS = ["Référence", "Désignation", "Prix HT", "Quantité", "Début", "Bio"]


class Line(hns.Row):
    sku: Annotated[str, hns.Column("Référence", key=True)]
    label: Annotated[str, hns.Column("Désignation")]
    price: Annotated[Decimal, hns.Column("Prix HT")]
    quantity: Annotated[int | None, hns.Column("Quantité")]
    start: Annotated[date | None, hns.Column("Début")]
    organic: Annotated[bool, hns.Column("Bio")]


def random_table(draw, count):
    return [
        (
            f"{number:05}",
            " ".join(draw.sample(WORDS, draw.randint(1, 3))) + draw.choice(["", "", "\nsuite"]),
            Decimal(draw.randint(-(10**5), 10 ** draw.randint(2, 10))).scaleb(-draw.randint(0, 4)),
            draw.choice([None, 0, draw.randrange(10**7)]),
            draw.choice([None, date(1990, 1, 1) + timedelta(draw.randrange(20_000))]),
            draw.random() < 0.5,
        )
        for number in range(count)
    ]


class Author:
    """Someone with their own steady habits of writing."""

    def __init__(self, draw, kind):
        self.draw = draw
        self.is_typed = kind != "csv" and draw.random() < 0.6
        self.mark, self.group = draw.choice([(",", ""), (",", " "), (",", "\u202f"), (",", "."), (".", ""), (".", ",")])
        self.money = draw.choice(["{}", "{}", "{} €", "€{}", "{}\xa0EUR"])
        self.negative = draw.choice(["-{}", "({})", "−{}"])
        self.day = draw.choice(["%d/%m/%Y", "%Y-%m-%d", "%d.%m.%y", "%-d/%-m/%Y", "%-d {} %Y", "%b %-d, %Y"])
        self.truths = draw.choice([("non", "oui"), ("No", "Yes"), ("FAUX", "VRAI"), ("0", "1"), (None, "x")])
        self.text = draw.choice([str, " {} ".format, lambda text: unicodedata.normalize("NFD", text)])
        self.header = draw.choice([str, str.upper, self.text, lambda text: text.replace("é", "e").replace(" ", "\n")])

    def number(self, value, form="{}"):
        text = form.format(f"{abs(value):,}".translate({ord(","): self.group, ord("."): self.mark}))
        return self.negative.format(text) if value < 0 else text

    def row(self, sku, label, price, quantity, start, organic):
        if self.is_typed:
            return [Styled(int(sku), "00000", sku), self.text(label), float(price), quantity, start, organic]
        return [
            self.text(sku),
            self.text(label),
            self.number(price, self.money),
            None if quantity is None else self.number(quantity),
            start and start.strftime(self.day).format(MONTHS.split()[start.month - 1]),
            self.truths[organic],
        ]

    def sheet(self, table):
        order = self.draw.sample(range(7), 7)
        margin = [None] * self.draw.randint(0, 2)
        rows = [[*map(self.header, HEADERS), "Remarque"], *([*self.row(*row), None] for row in table)]
        if self.draw.random() < 0.3:
            rows.insert(self.draw.randint(1, len(rows)), self.draw.choice([rows[0], [None] * 7]))
        if self.draw.random() < 0.3:
            rows.append(["Total", None, self.number(Decimal("1.5"), self.money), *[None] * 4])
        return [["Tarif"], []][: self.draw.randint(0, 2)] + [margin + [row[at] for at in order] for row in rows]

    def csv(self, rows):
        text = io.StringIO()
        quoting = self.draw.choice([csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
        separator, end = self.draw.choice(";,\t|"), self.draw.choice(["\n", "\r\n"])
        csv.writer(text, delimiter=separator, quoting=quoting, lineterminator=end).writerows(rows)
        return text.getvalue().encode(self.draw.choice(["utf-8", "utf-8-sig", "utf-16"]))


@pytest.mark.parametrize(("kind", "tables"), [("csv", 150), ("xlsx", 30), ("xls", 15), ("ods", 15)])
def test_random_tables_in_ordinary_spellings_read_back_the_same(tmp_path, kind, tables):
    for seed in range(tables):
        draw = random.Random(f"{kind} {seed}")
        table = random_table(draw, 700 if kind == "csv" and seed % 10 == 0 else draw.randint(1, 25))
        table[-1] = (*table[-1][:2], Decimal("0.25"), *table[-1][3:])  # one price that shows the decimal mark
        author = Author(draw, kind)
        rows = author.sheet(table)
        file = save(tmp_path, author.csv(rows)) if kind == "csv" else write(tmp_path, kind, rows)
        assert read(file, Line) == table, f"seed {seed}"


def scramble(draw, pieces, most):
    return "".join(draw.choices(pieces, k=draw.randint(1, most)))


def test_any_text_ends_in_a_value_or_an_error_for_people():
    draw = random.Random(1)
    pieces = [
        *"0119.,,  -+/:()%€$'eEhT\0\xa0²٣",
        "000",
        "12",
        "2026",
        "99999",
        "mars",
        "pm",
        "Z",
        "04/03/2026",
        "\ud800",
    ]
    values = 0
    for _turn in range(4000):
        text = scramble(draw, pieces, 7)
        for declared in (Decimal, int, float, date, datetime, time, timedelta, bool):
            with suppress(hns.Error):
                assert isinstance(hns.parse(text, declared), declared)
                values += 1
    assert values > 500


def test_a_column_read_at_once_agrees_with_its_cells_read_one_by_one(tmp_path):
    class Amount(hns.Row):
        amount: Decimal

    draw = random.Random(2)
    agreed = 0
    for turn in range(1500):
        shape, mark = scramble(draw, [*"#####.,  -()%€e", "###", "###"], 6), draw.choice(",.")
        texts = ["".join(draw.choice("0019") if sign == "#" else sign for sign in shape) for _row in range(3)]
        if not shape.strip():
            continue
        (tmp_path / "amounts").write_text("sep=;\namount;n\n" + "".join(f"{text};1\n" for text in texts))
        with suppress(hns.Error):
            rows = list(hns.File(tmp_path / "amounts", "").table(Amount, decimal=mark, encoding="utf-8"))
            try:
                alone = [hns.parse(text, Decimal, decimal=mark) for text in texts]
            except hns.Error as error:
                alone = error
            assert [row.amount for row in rows] == alone, (turn, texts)
            agreed += 1
    assert agreed > 200


def mutate(draw, content, pieces):
    for _change in range(draw.randint(1, 3)):
        at = draw.randrange(len(content))
        piece = draw.choice(pieces)
        content = content[:at] + piece + content[at + draw.choice([0, 1, len(piece), 9]) :]
    return content


def outcome(file):
    try:
        load(file.table(Line))
        for row in file.rows(file.sheets[0], "A1:H9"):
            for cell in row:
                assert isinstance(cell.text + (cell.fill or ""), str)
    except hns.Error:
        return "error"
    return "rows"


def sample(folder, kind):
    rows = [HEADERS, *([*row[:2], Styled(1.5, "0 €", red=True), *row[3:]] for row in random_table(random.Random(3), 4))]
    return write(folder, kind, [[*row, Failed(), "x"] for row in rows], merges=["H2:H3"], hidden=[3])


@pytest.mark.parametrize(
    ("kind", "part"),
    [
        *(("xlsx", f"xl/{name}.xml") for name in ("worksheets/sheet1", "styles", "workbook", "sharedStrings")),
        ("ods", "content.xml"),
    ],
)
def test_damaged_xml_ends_in_rows_or_an_error_for_people(tmp_path, kind, part):
    draw, original = random.Random(part), sample(tmp_path, kind)
    pieces = [
        "",
        "0",
        "9",
        "99999",
        "-",
        "Z",
        '"',
        "<",
        "/>",
        "<f/>",
        "<c>",
        "</row>",
        "<v>",
        "NaN",
        "1e999",
        "&#0;",
        " ",
    ]
    contents = (rezip(original, part, lambda xml: mutate(draw, xml, pieces)) for _turn in range(150))
    assert {outcome(save(tmp_path, content, max_cells=100_000)) for content in contents} == {"rows", "error"}


@pytest.mark.parametrize("kind", FORMATS)
def test_damaged_bytes_end_in_rows_or_an_error_for_people(tmp_path, kind):
    draw, original = random.Random(kind), sample(tmp_path, kind).read_bytes()
    pieces = [b"\0", b"\xff", b'"', b"\n", b";", b"\x01\x02", b"a"]
    contents = (mutate(draw, original, pieces) for _turn in range(150 if kind in WORKBOOKS else 300))
    assert "error" in {outcome(save(tmp_path, content, max_cells=100_000)) for content in contents}


@pytest.mark.parametrize(
    "text", ["1,234", "1.5", "-0", "007", "1-2", "1,2,3", "1 000", "1234567890123456", "5 $", "1e3"]
)
def test_a_number_reads_the_same_far_down_a_column_as_at_its_top(tmp_path, text):
    class Amount(hns.Row):
        amount: Decimal

    def reading(lines, position):
        try:
            return read(save(tmp_path, "amount;n\n" + "".join(f"{line};1\n" for line in lines)), Amount)[position]
        except hns.Error as error:
            return [problem["value"] for problem in error.problems]

    usual = ["12,50"] * 12_000
    assert reading([text, *usual], 0) == reading([*usual, text], -1)
