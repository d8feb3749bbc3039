import math
import random
from datetime import date, datetime, time
from decimal import Decimal
from fractions import Fraction
from operator import itemgetter

import pytest

from hns import Error
from hns.formulas.compiling import compile_formula, presented
from hns.formulas.functions import TODAY
from hns.formulas.spelling import as_shown, as_stored
from hns.formulas.syntax import FormulaFault
from hns.formulas.terms import Term, Type

LINE = Type("row", fields={"prix": Type("number"), "prix_text": Type("text")})
NAMES = {
    "prix": (Type("number"), Decimal("1.15")),
    "quantite": (Type("integer"), 3),
    "rien": (Type("number"), None),
    "nom": (Type("text"), "Bœuf Haché"),
    "jour": (Type("date"), date(2027, 1, 31)),
    "depart": (Type("datetime"), datetime(2027, 1, 31, 18)),
    "debut": (Type("time"), time(8, 20)),
    "fin": (Type("time"), time(9)),
    "lignes": (Type("list", item=LINE), [{"prix": Decimal("0.1")}, {"prix": Decimal("0.2")}]),
    "trouees": (Type("list", item=LINE), [{"prix": 1, "prix_text": None}, {"prix": None, "prix_text": "sur devis"}]),
    "aucune": (Type("list", item=LINE), []),
}
SCOPE = {name: Term(type_, itemgetter(name), name) for name, (type_, _value) in NAMES.items()}
VALUES = {name: value for name, (_type, value) in NAMES.items()} | {TODAY: date(2027, 3, 15)}


def compute(formula):
    term = compile_formula(formula, SCOPE)
    value = presented(term.compute(VALUES), term.kind)
    return format(value, "f") if isinstance(value, Decimal) else value


@pytest.mark.parametrize(
    ("formula", "result"),
    [
        ("=prix * 100", "115.00"),
        ("1 + 2 * 3 - -1", 8),
        ("Quantité * 2", 6),
        ("200 * 8.5%", "17.000"),
        ("1.1 * 3 > 3.3", False),
        ("1 / 3 * 3 = 1", True),
        ("10 / 3", "3.33333333333333"),
        ("ROUNDDOWN(1 / 3 * 3, 0)", "1"),
        ("ROUNDUP(2 / 3 * 3, 0)", "2"),
        ("ROUND(1 / 3 * 1.5, 0)", "1"),
        ("ROUND(2.675, 2)", "2.68"),
        ("ROUND(-2.5, 0)", "-3"),
        ("ROUND(-0.001, 2)", "0.00"),
        ("ROUND(1250, -2)", "1300"),
        ("CEILING(4.42, 0.05)", "4.45"),
        ("CEILING(-2.5, 2)", "-2"),
        ("CEILING(-2.5, -2)", "-4"),
        ("FLOOR(-2.5, 2)", "-4"),
        ("CEILING(7 / 6)", "2"),
        ("MOD(-3, 2)", 1),
        ("ABS(1 - prix)", "0.15"),
        ("SUM(lignes.prix, 1)", "1.3"),
        ("AVERAGE(lignes.prix)", "0.15"),
        ("MAX(lignes.prix, 0.15)", "0.2"),
        ("MIN(jour, TODAY())", date(2027, 1, 31)),
        ("SUM(aucune.prix) + COUNT(aucune)", "0"),
        ("IF(ISBLANK(rien), 0, rien)", "0"),
        ("IF(TRUE, rien, 1)", None),
        ("AND(TRUE(), NOT(FALSE()))", True),
        ("OR(ISBLANK(rien), rien > 1)", True),
        ("AND(TRUE, NOT(quantite <> 3))", True),
        ('nom = "boeuf hache"', True),
        ('"a ""b"" " & 12.50 & LEFT(nom, 2) & RIGHT(75012, 3) & RIGHT(nom, 0)', 'a "b" 12.5Bœ012'),
        ("jour + 1", date(2027, 2, 1)),
        ("TODAY() - jour", 43),
        ("DATE(YEAR(jour), MONTH(jour) + 2, 0)", date(2027, 2, 28)),
        ("WEEKDAY(jour) & WEEKDAY(jour, 2) & DAY(depart)", "1731"),
        ("depart - jour", "0.75"),
        ("(fin - debut) * 24 * 60", "40"),
    ],
)
def test_a_formula_gives_what_its_author_would_work_out(formula, result):
    found = compute(formula)
    assert (found, type(found)) == (result, type(result))


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("rien + 1", "rien has no value"),
        ('rien & ""', "rien has no value"),
        ("IF(TRUE, rien, 1) * 2", "rien has no value"),
        ("SUM(trouees.prix)", "trouees.prix has no value: the file says “sur devis”"),
        ("MIN(aucune.prix)", "MIN has no rows"),
        ("1 / (1 / 3 * 3 - 1)", "divided by zero"),
        ("jour + 0.5", "0.5 is not a whole number"),
        ("jour + 99999999", "out of range"),
        (" * ".join(["99999999999"] * 5), "out of range"),
    ],
)
def test_what_cannot_be_computed_is_an_error_and_never_zero(formula, message):
    with pytest.raises(Error, match=message):
        compute(formula)


@pytest.mark.parametrize(
    ("formula", "message"),
    [
        ("prixx * 2", "Nothing is named prixx here. Did you mean prix?"),
        ("SUM(lignes.pris)", "lignes has no pris. Did you mean prix?"),
        ("ROUNDD(prix, 2)", "no function ROUNDD. Did you mean ROUND?"),
        ("ROUND(prix)", "ROUND takes 2 values, and has 1"),
        ("nom * 2", r"\* does not apply to a text and a whole number"),
        ("lignes.prix * 2", "goes through SUM"),
        ('jour > "2027-01-01"', "does not apply to a date and a text"),
        ('IF(TRUE, 1, "a")', "several kinds"),
        ("IF(prix, 1, 2)", "Value 1 of IF must be yes or no"),
        ("(1 + 2", "incomplete"),
        ('"a', "no closing quote"),
        ("1 2", "“2” is not expected"),
        ("__import__('os')", "“'” is not expected"),
        ("-" * 100 + "1", "may nest 64"),
        ("(" * 999 + "1" + ")" * 1999, "2000 characters"),
    ],
    ids=lambda text: text[:30],
)
def test_a_faulty_formula_is_refused_before_any_call(formula, message):
    with pytest.raises(FormulaFault, match=message):
        compile_formula(formula, SCOPE)


@pytest.mark.parametrize(
    ("english", "french"),
    [
        ("ROUND(x * 1.2, 2)", "ARRONDI(x * 1,2; 2)"),
        ("MAX(10,20)", "MAX(10;20)"),
        ("MAX(a.b1 * 1.5)", "MAX(a.b1 * 1,5)"),
        ('IF(TRUE, "1,5; SI(", ROUNDUP(jour, 0))', 'SI(VRAI; "1,5; SI("; ARRONDI.SUP(jour; 0))'),
    ],
)
def test_forms_take_and_show_the_french_spelling(english, french):
    assert (as_shown(english, "fr"), as_stored(french, "fr"), as_stored(english, "en")) == (french, english, english)


def test_either_spelling_is_taken_in_either_language():
    assert as_stored("ROUND(x*1,2)", "fr") == "ROUND(x*1,2)"
    assert as_stored("année(j) + arrondi(x*1,2;2)", "en") == "YEAR(j) + ROUND(x*1.2,2)"


def rounded(value, places, how):
    scaled = abs(value) * 10**places
    whole = {
        "ROUND": math.floor(scaled + Fraction(1, 2)),
        "ROUNDUP": math.ceil(scaled),
        "ROUNDDOWN": math.floor(scaled),
    }
    return Fraction(whole[how], 10**places) * (-1 if value < 0 else 1)


def any_formula(dice, depth):
    """A formula, and its value worked out in fractions."""
    if depth == 0:
        text = dice.choice(["3", "7", "12", "0.5", "1.15", "2.675", "1.1", "0.05", f"{dice.randint(1, 9999) / 100}"])
        return text, Fraction(text)
    (a, x), (b, y), (c, z) = (any_formula(dice, dice.randrange(depth)) for _ in range(3))
    how, places = dice.choice(["ROUND", "ROUNDUP", "ROUNDDOWN"]), dice.randrange(4)
    choices = [
        (f"({a} + {b} * {c})", x + y * z),
        (f"({a} - {b} - {c})", x - y - z),
        (f"(-{a} * {b}%)", -x * y / 100),
        (f"{how}({a}, {places})", rounded(x, places, how)),
        (f"IF({a} >= {b}, {c}, MIN({a}, {c}))", z if x >= y else min(x, z)),
        (f"AVERAGE({a}, {b}, {c})", (x + y + z) / 3),
        (f"CEILING({a}, 0.05)", Fraction(math.ceil(x * 20), 20)),
    ]
    if y:
        choices += [(f"({a} / {b})", x / y), (f"{how}({a} / {b} * {b}, {places})", rounded(x, places, how))]
    return dice.choice(choices)


def test_random_formulas_agree_with_fractions():
    dice = random.Random(17)
    for _ in range(600):
        formula, value = any_formula(dice, 3)
        assert Fraction(compute(f"ROUND({formula}, 8)")) == rounded(value, 8, "ROUND"), formula
