"""However a number is written, it passes if a tool gave it, and is caught if a digit or its scale differs."""

import random
from decimal import Decimal

import pytest

from apps.jobs.figures.evidence import Evidence, unverified

ENGLISH = ["The price is {}.", "It costs **{}** for the lot", "| Price for the lot | {} |", "- the total ({}), due"]
FRENCH = ["Le prix est de {}.", "Soit **{}** pour le lot", "| Prix du lot | {} |", "- le total ({}), à régler"]
# The sentences, the signs between thousands and before decimals, and the ways to give the currency.
STYLES = [
    (ENGLISH, [",", ""], ".", ["${}", "€{}", "£{}", "{} €", "USD {}", "EUR{}", "{} dollars", "{}"]),
    (FRENCH, [" ", "\xa0", "\u202f", ".", ""], ",", ["{} €", "{}\xa0€", "{}€", "{} EUR", "{} euros HT", "{}"]),
    (FRENCH, ["'", "’", ""], ".", ["CHF {}", "{} CHF"]),
]


def as_returned(rng, number):
    """As a tool's JSON may carry it."""
    return Evidence().add({"value": rng.choice([f"{number:f}", f"{number:.4f}", float(number)])})


@pytest.mark.parametrize("seed", range(4))
def test_amounts(seed):
    rng = random.Random(seed)
    for _ in range(300):
        sentences, thousands, point, currencies = rng.choice(STYLES)
        places = rng.choice([0, 2, 2, 4])
        amount = Decimal(rng.randrange(2, 10 ** rng.randint(1, 9))).scaleb(-places)
        written = f"{amount:,f}".translate({ord(","): rng.choice(thousands), ord("."): point})
        answer = rng.choice(sentences).format(rng.choice(currencies).format(written))

        assert unverified(answer, [as_returned(rng, amount)]) == [], answer
        for wrong in (amount + Decimal(rng.choice([1, 10, 1000])).scaleb(-places), amount * 10, amount * 100):
            (caught,) = unverified(answer, [as_returned(rng, wrong)])
            assert written in caught


@pytest.mark.parametrize("seed", range(2))
def test_rates(seed):
    rng = random.Random(seed)
    for _ in range(200):
        sentences, _thousands, point, _currencies = rng.choice(STYLES)
        percent = Decimal(rng.randrange(1, 1000)).scaleb(-rng.randint(0, 2))
        written = f"{percent:f}".replace(".", point) + rng.choice(["%", " %", "\u202f%", " percent", " pour cent"])
        answer = rng.choice(sentences).format(written)

        assert unverified(answer, [as_returned(rng, rng.choice([percent, percent / 100]))]) == [], answer
        assert unverified(answer, [as_returned(rng, percent / 10)]) == [written]


@pytest.mark.parametrize(
    ("returned", "same", "other"),
    [
        ("1.234", "It costs $1.234 per litre", "It costs $1,234 per litre"),
        ("1234", "Le prix est de 1.234 €", "Le prix est de 1,234 €"),
        (922.396, "922,40 €", "922 €"),
        (0.1 + 0.2, "0.3 kg", "0.4 kg"),
        ("12.50", "12€50", "12€05"),
        (1_234_567, "1,2 M€", "1,3 M€"),
        (1_234_567, "1,2 million d’euros", "1 million d’euros"),
        (12_000, "12 k€", "12 €"),
        (799, "sept cent quatre-vingt-dix-neuf euros", "seven hundred and ninety dollars"),
        ([2, 159], "2x159", "2x169"),
        ("8,5 %", "0.085", "8,50 €"),
        ("2027-03-15", "le 15 mars 2027", "15 €"),
        ("2027-03-15", "March 15th", "March 15, 2028"),
        ("2027-03-15T14:30:00", "15/03/27 à 14h30", "2:45 pm"),
        ("0123456789", "+33 1 23 45 67 89", "01 23 45 67 98"),
        ("ZX-204", "ZX-204", "204 €"),
        (5, "1. A1: 5\n2. B2: 5\n\n### Option 3", "799. Anything else?"),
    ],
)
def test_other_ways_to_write_a_figure(returned, same, other):
    assert unverified(same, [Evidence().add(returned)]) == []
    assert len(unverified(other, [Evidence().add(returned)])) == 1


def test_no_text_makes_the_check_fail():
    rng, pieces = random.Random(0), [*"0123456789" * 2, *".,  '€$%*_-/:hx|\n\0\ud83d²٣", "mars", "k", "million", "row "]
    texts = ["".join(rng.choices(pieces, k=25)) for _ in range(300)] + ["9" * 5000, "1. " * 500, "MİLLİON 5 thouſand"]
    for text in texts:
        assert unverified(text, [Evidence().add(text)]) == [], text
