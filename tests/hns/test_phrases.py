from decimal import Decimal

import pytest

import hns
from hns import i18n
from hns.worker import wire
from tests.support.sheets import HEADER, refusal, write


@pytest.mark.parametrize(("first", "second"), [("en", "fr"), ("fr", "en")])
def test_a_files_errors_are_worded_again_as_if_it_had_been_read_in_the_other_language(tmp_path, first, second):
    rows = [HEADER, ["A1", "Thé", "100 % bio"], ["A1", None, 2], *([f"B{n}", "Riz", "%(value)s"] for n in range(25))]
    file, errors = write(tmp_path, "xlsx", rows), {}
    for language in (first, second):
        with i18n.speaking(language):
            errors[language] = refusal(file)
    kept = wire.decode(wire.encode(errors[first].message.wording))
    assert i18n.word(kept, second) == errors[second].message != errors[first].message


def test_a_packages_own_words_stay_as_they_are(tmp_path):
    [[cell]] = write(tmp_path, "xlsx", [[Decimal(1)]]).rows()
    assert i18n.word(hns.Error("note", cell).message.wording, "fr").endswith("cellule A1\xa0: note")


def test_a_wording_cannot_be_made_to_swell():
    wording = {"text": "x" * 1000}
    for _level in range(30):
        wording = {"text": "%(a)s" * 1000, "values": {"a": wording}}
    assert len(i18n.word(wording, "fr")) <= 20_000
