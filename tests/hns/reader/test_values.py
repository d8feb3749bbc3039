import unicodedata
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from typing import Annotated, Literal

import pytest
from pydantic import create_model

import hns
from hns import report
from tests.support.sheets import FORMATS, WORKBOOKS, Styled, cells_of, read, refusal, save, write


def model(declared, **column):
    return create_model("Line", __base__=hns.Row, n=int, value=Annotated[declared, hns.Column("Valeur", **column)])


def sheet(folder, values, kind="csv"):
    return write(folder, kind, [["n", "Valeur"], *([number, value] for number, value in enumerate(values))])


def column(folder, declared, values, kind="csv", **options):
    return [value for _n, value in read(sheet(folder, values, kind), model(declared), **options)]


def decimals(text):
    return [Decimal(number) for number in text.split()]


@pytest.mark.parametrize("kind", FORMATS)
def test_numbers_keep_fifteen_digits_whatever_is_displayed(tmp_path, kind):
    values = [1.1 * 3, Styled(2.675, "0.0"), 1 / 3, 0.1 + 0.7, 1234567890123.45]
    assert list(map(str, column(tmp_path, Decimal, values, kind))) == [
        "3.3", "2.675", "0.333333333333333", "0.8", "1234567890123.45",
    ]  # fmt: skip


@pytest.mark.parametrize(
    ("text", "number"),
    [
        ("1 234,50 €", "1234.5"), ("1.234,50", "1234.5"), ("1,234.50", "1234.5"), ("(12,00)", "-12"),
        ("1\xa0234,5", "1234.5"), ("1\u202f234\u202f567", "1234567"), ("20 %", "0.2"), ("5,5%", "0.055"),
        ("CHF 1'234.50", "1234.5"), ("-$3.20", "-3.2"), ("€ -3,20", "-3.2"), ("−7", "-7"), ("12,50-", "-12.5"),
        (",5", "0.5"), ("007", "7"), ("+3", "3"), ("1,5E3", "1500"), ("1e2", "100"), ("0,125", "0.125"),
        ("1,234,567", "1234567"), ("12 euros", "12"), ("４．５", "4.5"), ("12€50", "12.5"), ("CHF 1'234.–", "1234"),
        ("12,- €", "12"), (" -   € ", "0"), ("$-", "0"),
    ],
)  # fmt: skip
def test_numbers_are_read_as_people_write_them(tmp_path, text, number):
    assert column(tmp_path, Decimal, [text] * 3) == [Decimal(number)] * 3
    assert hns.parse(text, Decimal) == Decimal(number)


@pytest.mark.parametrize(
    "text",
    ["NaN", "inf", "1_000", "12 34", "1,23,4", "1.2.3", "3 kg", "10-12", "-", "(5", "--5", "5 € %", "1e999", "١٢"],
)
def test_what_is_not_a_number_is_named(tmp_path, text):
    assert cells_of(refusal(sheet(tmp_path, ["1", text]), model(Decimal))) == ["B3"]


@pytest.mark.parametrize("text", ["12345678901234567,89", "0,12345678901234567891", "1234567890123456"])
def test_more_than_fifteen_real_digits_is_an_error_not_a_rounding(tmp_path, text):
    assert "15" in refusal(sheet(tmp_path, [text]), model(Decimal)).message


@pytest.mark.parametrize(
    ("kind", "values"),
    [
        ("csv", ["3 €", "4", "5 $"]),
        ("xlsx", ["3 €", 4, Styled(5, '0" USD"')]),
        *((kind, [Styled(3, "0.00 [$€-40C]"), 4, Styled(5, '"$"#,##0.00')]) for kind in WORKBOOKS),
    ],
)
def test_two_currencies_in_a_column_are_an_error(tmp_path, kind, values):
    error = refusal(sheet(tmp_path, values, kind), model(Decimal))
    assert cells_of(error) == ["B4"]
    assert "USD" in error.message


def test_each_column_may_have_its_own_currency(tmp_path):
    rows = [["n", "Valeur"], [Styled(1, '"$"0'), Styled(2, "0 €")]]
    assert read(write(tmp_path, "xlsx", rows), model(Decimal)) == [(1, 2)]


@pytest.mark.parametrize(
    ("text", "options", "number"),
    [
        ("n;Valeur\n1;1,234\n", {"decimal": "."}, "1234"),
        ("n;Valeur\n1;1.234\n2;0.5\n", {}, "1.234"),
        ("n,Valeur\n1,1.234\n" + "2,3\n" * 30_000 + '3,"0,5"\n', {}, "1234"),
        ("n;Valeur;Poids\n1;1.234;0.5\n", {}, "1.234"),
        ("n;Valeur\n1;1,234\n", {}, "1.234"),
        ("n,Valeur\n1,1.234\n", {}, "1.234"),
        ('n,Valeur\n1,"$1,234 "\n', {}, "1234"),
        ('n,Valeur\n1,"1,234"\n2,"1,200"\n3,950\n', {}, "1234"),
        ("n;Valeur\n1;1.234 €\n2;1.200 €\n3;950 €\n", {}, "1234"),
        ("n;Valeur\n1.001;1.234\n", {}, "1234"),
    ],
    ids=["option", "column", "far down", "other numbers", "; and ,", ", and .", "$", "950 and ,", "950 and .", "int"],
)
def test_the_decimal_mark_comes_from_the_option_the_column_the_file_then_the_separator(tmp_path, text, options, number):
    assert read(save(tmp_path, text), model(Decimal), **options)[0][1] == Decimal(number)


@pytest.mark.parametrize(
    "text",
    [
        "n\tValeur\n1\t1,234\n",
        "n;Valeur\n1;$1,234\n",
        "n,Valeur\n1,1.200\n2,950\n",
        "n;Valeur\n1;1,234\n2;0,5\n3;0.5\n",
        "n;Valeur\n1;1,234\n" + "2;0,5\n" * 20_000 + "3;0.5\n",
    ],
    ids=["no clue", "$ against ;", "950 against ,", "both marks", "both marks, far apart"],
)
def test_a_decimal_mark_that_stays_open_is_an_error(tmp_path, text):
    assert cells_of(refusal(save(tmp_path, text), model(Decimal))) == ["B2"]


@pytest.mark.parametrize(
    ("declared", "lines"),
    [
        (Decimal, 'n,Valeur\n1,"1,859"\n2,"1,720"\n3,2'),
        (Decimal, 'n,Valeur\n1,"1,859 $"'),
        (Decimal, 'n,Valeur\n1,"R$1,859"'),
        (Decimal, 'n,Valeur\n1,"1,859"\n2,950'),
        (Decimal, "n;Valeur\n1;1.859\n2;1.720"),
        (Decimal, "n;Valeur\n1;$1.859"),
        (float, "n;Valeur\n1;1.859 €"),
        (int, "n;Valeur\n1;12.000"),
    ],
)
def test_the_separator_alone_never_makes_a_number_a_thousand_times_higher(tmp_path, declared, lines):
    file = save(tmp_path, lines)
    error = refusal(file, model(declared))

    assert cells_of(error)[0] == "B2"
    assert "decimals or thousands" in error.message
    assert "save it as xlsx" in error.message
    with pytest.raises(hns.Error, match="decimals or thousands"):
        file.cell("", "B2", declared)


def test_nor_does_it_in_a_later_column_of_a_cross_table(tmp_path):
    class Price(hns.Row):
        fuel: Annotated[str, hns.Column("Carburant")]
        town: str
        price: Decimal

    with pytest.raises(hns.Error, match="decimals or thousands"):
        list(save(tmp_path, "Carburant;Lyon;Bâle\nGazole;1,720;1.859\n").grid(Price, across="town", value="price"))


def test_a_number_that_contradicts_the_declared_mark_is_an_error(tmp_path):
    assert cells_of(refusal(sheet(tmp_path, ["2.5"]), model(Decimal), decimal=",")) == ["B2"]


@pytest.mark.parametrize(
    "text",
    [
        "2026-03-04", "04/03/2026", "4.3.26", "04-03-2026", "2026/3/4", "4 mars 2026", "4-Mar-26", "March 4th, 2026",
        "mercredi 4 MARS 2026", "mar. 4 mars 2026", "Mar 4 2026", "2026-03-04T00:00:00", "04/03/2026 00:00",
    ],
)  # fmt: skip
def test_dates_are_read_as_people_write_them(tmp_path, text):
    assert column(tmp_path, date, [text, "1er févr. 2026"]) == [date(2026, 3, 4), date(2026, 2, 1)]


@pytest.mark.parametrize(
    "text", ["12/31/2026", "31/02/2026", "mars 2026", "4 mars", "46085", "1/2/202", "4/3/26 10:30"]
)
def test_what_is_not_a_date_is_named_and_never_swapped(tmp_path, text):
    assert cells_of(refusal(sheet(tmp_path, ["04/03/2026", text]), model(date))) == ["B3"]


def test_the_package_may_choose_another_date_order(tmp_path):
    assert column(tmp_path, date, ["12/31/2026", "2026-01-02"], date_order="mdy") == [
        date(2026, 12, 31),
        date(2026, 1, 2),
    ]


@pytest.mark.parametrize("kind", FORMATS)
def test_moments_times_and_durations(tmp_path, kind):
    moment = datetime(2026, 3, 4, 14, 30)
    assert column(tmp_path, datetime, [moment, "4/3/2026 à 14h30", "Mar 4, 2026 2:30 PM"], kind) == [moment] * 3
    assert column(tmp_path, datetime, ["2026-03-04T15:30:00+01:00"], kind) == [moment.replace(tzinfo=UTC)]
    assert column(tmp_path, time, [time(9), "9h", "09:00"], kind) == [time(9)] * 3
    assert column(tmp_path, timedelta, [time(1, 30), "25:00"], kind) == [timedelta(minutes=90), timedelta(hours=25)]


@pytest.mark.parametrize("kind", WORKBOOKS)
@pytest.mark.parametrize(
    ("declared", "good", "wrong"),
    [
        (date, date(2026, 1, 1), 46023),
        (Decimal, 1, date(2026, 1, 1)),
        (Decimal, 1, True),
        (int, 1, True),
        (int, 2, 2.5),
    ],
)
def test_a_value_of_another_type_is_named(tmp_path, kind, declared, good, wrong):
    assert cells_of(refusal(sheet(tmp_path, [good, wrong], kind), model(declared))) == ["B3"]


def test_whole_numbers_may_be_grouped_or_end_in_zero_decimals(tmp_path):
    values = ["1.000", "2 000", "3,00", "9007199254740993"]
    assert column(tmp_path, int, values) == [1000, 2000, 3, 9007199254740993]


@pytest.mark.parametrize("kind", FORMATS)
def test_codes_stay_as_they_are_shown(tmp_path, kind):
    phone = Styled(612345678, '0#" "##" "##" "##" "##', "06 12 34 56 78")
    values = ["00123", Styled(123, "00000", "00123"), 300, "NA", "null", "1E5", phone, 3760123456789]
    expected = ["00123", "00123", "300", "NA", "null", "1E5", "06 12 34 56 78", "3760123456789"]
    assert column(tmp_path, str, values, kind) == expected


def test_a_code_guarded_as_a_formula_is_unwrapped(tmp_path):
    assert column(tmp_path, str, ['="00123"']) == ["00123"]


@pytest.mark.parametrize(
    ("kind", "declared", "code"),
    [
        ("csv", str, "4,687E+11"),
        ("csv", int, "4,687E+11"),
        ("xlsx", str, 1.23456789012345e17),
        ("xlsx", str, date.today()),
    ],
)
def test_a_key_that_the_spreadsheet_mangled_is_an_error(tmp_path, kind, declared, code):
    assert cells_of(refusal(sheet(tmp_path, [code], kind), model(declared, key=True))) == ["B2"]


def test_lost_digits_outside_a_key_are_a_warning(tmp_path):
    with report.collect() as collected:
        list(sheet(tmp_path, ["4,687E+11"] * 2).table(model(str)))
    [warning] = collected.as_json()["warnings"]
    assert "B2" in warning


@pytest.mark.parametrize("kind", FORMATS)
def test_yes_and_no_in_their_usual_spellings(tmp_path, kind):
    values = ["Oui", "non", "yes", "NO", "VRAI", "faux", 1, 0, True, False, "X"]
    assert column(tmp_path, bool, values, kind) == [True, False] * 5 + [True]
    assert cells_of(refusal(sheet(tmp_path, ["oui", "peut-être", 2], kind), model(bool))) == ["B3", "B4"]


def test_an_empty_cell_means_no_among_crosses_but_not_among_answers(tmp_path):
    assert column(tmp_path, bool, [None, "x"]) == [False, True]
    assert column(tmp_path, bool | None, [None, "x"]) == [None, True]
    assert cells_of(refusal(sheet(tmp_path, [None, "oui"]), model(bool))) == ["B2"]


def test_a_default_of_yes_does_not_turn_the_blanks_among_crosses_into_yes(tmp_path):
    class Line(hns.Row):
        valeur: bool = True
        n: int

    assert cells_of(refusal(sheet(tmp_path, [None, "x", None]), Line)) == ["B2", "B4"]
    assert read(sheet(tmp_path, [None, "non"]), Line)[0][0] is True
    assert read(sheet(tmp_path, [None, None]), Line)[0][0] is True


@pytest.mark.parametrize("padding", [" ", "\t", "\x1d", "\x85", "\xa0", "\u2009", "\u200b\u2009", "\u3000\ufeff"])
@pytest.mark.parametrize("word", ["Riz", "Thé", "Bœuf", "Чай"])
def test_padding_is_trimmed_whatever_else_the_column_holds(tmp_path, word, padding):
    file = sheet(tmp_path, [word, padding + word, word + padding])
    assert {row[1] for row in read(file, model(str), encoding="utf-8")} == {word}


@pytest.mark.parametrize("other", ["5", "5 €"])
def test_grouped_digits_that_start_with_a_zero_are_no_number(tmp_path, other):
    assert cells_of(refusal(sheet(tmp_path, ["012 345", other]), model(Decimal))) == ["B2"]


@pytest.mark.parametrize("kind", FORMATS)
def test_text_is_trimmed_and_composed(tmp_path, kind):
    values = [" Thé\xa0", unicodedata.normalize("NFD", "Thé"), "\u200bThé", "Thé  vert", " "]
    assert column(tmp_path, str | None, values, kind) == ["Thé", "Thé", "Thé", "Thé  vert", None]


def test_a_choice_is_matched_regardless_of_case_and_accents(tmp_path):
    assert column(tmp_path, Literal["Été", "Hiver"], ["ete", "Hiver"]) == ["Été", "Hiver"]
    assert "“Été”, “Hiver”" in refusal(sheet(tmp_path, ["Automne"]), model(Literal["Été", "Hiver"])).message


def test_a_package_may_name_other_spellings_of_empty(tmp_path):
    rows = read(sheet(tmp_path, ["-", "N.C.", "–", "-1"]), model(Decimal | None, empty=("-", "n.c.")))
    assert [value for _n, value in rows] == [None, None, None, -1]


def test_a_package_may_convert_a_column_itself(tmp_path):
    def per_kilo(value):
        return hns.parse(value.removesuffix("/ kg") if isinstance(value, str) else value, Decimal)

    line = model(Decimal | None, parse=per_kilo)
    assert [value for _n, value in read(sheet(tmp_path, ["80,00 / kg", 3.3, None], "xlsx"), line)] == [
        *decimals("80 3.3"),
        None,
    ]
    error = refusal(sheet(tmp_path, ["80,00 / kg", "2 / litre"]), line)
    assert cells_of(error) == ["B3"]
    assert "not a number" in error.message
