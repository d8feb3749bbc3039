"""Text whose lines were not all written in one encoding."""

import pytest

from tests.support.sheets import read, refusal, save

HEAD = "Référence;Désignation;Prix HT\n"


@pytest.mark.parametrize(
    ("first", "second"), [("utf-8", "cp1252"), ("utf-8-sig", "cp1252"), ("cp1252", "utf-8"), ("mac-roman", "utf-8")]
)
def test_a_file_in_two_encodings_is_refused_with_a_line_of_each(tmp_path, first, second):
    content = (HEAD + "A1;Thé;4\nB2;Miel;5\n").encode(first) + "C3;Crème;6\n".encode(second)
    message = refusal(save(tmp_path, content)).message
    unicode, other = (4, 1) if second == "utf-8" else (1, 4)
    assert f"line {unicode} is in UTF-8, and line {other} is not" in message


@pytest.mark.parametrize("label", ["«\xa0Thé\xa0»", "CAFÉ\xa0: moulu", "“MAÇÃ”", "L’ÉTÉ…"])
def test_accents_whose_bytes_happen_to_be_utf_8_are_read(tmp_path, label):
    assert read(save(tmp_path, f"{HEAD}A1;{label};4\n".encode("cp1252")))[0][1] == label
