import csv
import tracemalloc
from decimal import Decimal
from io import StringIO

import pytest

import hns
from hns.reader.text_limits import MAX_EMPTY_LINES, MAX_LINE_BYTES, check_lines
from tests.support.sheets import PRODUCTS, cells_of, read, read_with_report, refusal, save

HEAD = "Référence;Désignation;Prix HT\n"
TEXT = HEAD + "A1;Thé;4.5\nB2;Miel;12\n"


class Price(hns.Row):
    prix: Decimal


@pytest.mark.parametrize("separator", ";\t,|")
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_any_separator_and_line_end(tmp_path, separator, line_end):
    assert read(save(tmp_path, TEXT.replace(";", separator).replace("\n", line_end))) == PRODUCTS


def test_the_headers_choose_the_separator_even_when_another_is_more_regular(tmp_path):
    text = "Tarif, hiver\n" * 9 + HEAD + "A1;Thé, vert;4,5\n"
    assert read(save(tmp_path, text)) == [("A1", "Thé, vert", Decimal("4.5"))]


def test_a_sep_line_is_obeyed_and_not_counted_as_a_row(tmp_path):
    assert read(save(tmp_path, "sep=^\n" + TEXT.replace(";", "^"))) == PRODUCTS
    assert cells_of(refusal(save(tmp_path, "sep=;\n" + HEAD + "A1;Thé;cher"))) == ["C2"]


def test_one_column_keeps_its_decimal_commas(tmp_path):
    file = save(tmp_path, "Prix\n4,5\n12,25\n")
    assert read(file, Price) == [(Decimal("4.5"),), (Decimal("12.25"),)]
    assert [[cell.value for cell in row] for row in file.rows()] == [["Prix"], ["4,5"], ["12,25"]]


def test_one_column_of_names_keeps_its_commas(tmp_path):
    class Guest(hns.Row):
        nom: str

    assert read(save(tmp_path, "Nom\nMartin, Eva\nRoy, Ada\n"), Guest) == [("Martin, Eva",), ("Roy, Ada",)]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252", "mac-roman"])
def test_the_encodings_of_french_computers_are_recognised(tmp_path, encoding):
    text = HEAD + "A1;Crème brûlée à l'œuf;4,50\nB2;Pâté de campagne;12\n"
    rows, report = read_with_report(save(tmp_path, text.encode(encoding)))
    assert rows[0] == ("A1", "Crème brûlée à l'œuf", Decimal("4.5"))
    assert text.encode(encoding).decode(report["encoding"]) == text


def test_a_file_without_accents_is_not_said_to_be_in_an_old_code_page(tmp_path):
    _rows, report = read_with_report(save(tmp_path, b"Reference;Designation;Prix HT\r\nA;Vis;1,5\r\n"))
    assert report["encoding"] == "ascii"


def test_the_packages_language_or_its_choice_gives_other_code_pages(tmp_path):
    class Item(hns.Row):
        name: str

    content = "name\nЧёрный чай с лимоном\n".encode("cp1251")
    assert read(save(tmp_path, content, language="ru"), Item) == [("Чёрный чай с лимоном",)]
    assert read(save(tmp_path, content), Item, encoding="cp1251") == [("Чёрный чай с лимоном",)]
    assert "utf-8" in refusal(save(tmp_path, content), Item, encoding="utf-8").message


def test_a_value_on_two_lines_is_one_row_as_a_spreadsheet_shows_it(tmp_path):
    text = HEAD + 'A1;"Thé ""vert"";\r\nbio";4,5\n'
    assert read(save(tmp_path, text)) == [("A1", 'Thé "vert";\nbio', Decimal("4.5"))]
    assert cells_of(refusal(save(tmp_path, text + "B2;Miel;cher"))) == ["C3"]


def test_quoted_and_plain_stretches_of_a_long_file_keep_their_rows_in_step(tmp_path):
    labels = ["Thé"] * 8000 + ['"Thé\nvert"'] * 8000 + ["Thé"] * 8000
    text = HEAD + "".join(f"R{number};{label};1\n" for number, label in enumerate(labels))
    assert [row[0] for row in read(save(tmp_path, text))] == [f"R{number}" for number in range(24_000)]
    assert cells_of(refusal(save(tmp_path, text + "Z;Riz;cher\n"))) == ["C24002"]


@pytest.mark.parametrize("label", ["Thé; vert", 'Pot de 12"', '"Bio"', "Thé\nvert", "Thé\nR0;noir;2\nvert"])
def test_a_few_quoted_values_among_plain_lines_stay_whole_and_in_their_rows(tmp_path, label):
    rows = [(f"R{number}", "Riz" if number % 10 else label, number) for number in range(1, 41)]
    text = StringIO()
    csv.writer(text, delimiter=";").writerows(rows)
    assert read(save(tmp_path, HEAD + text.getvalue())) == rows


@pytest.mark.parametrize("line", ['A1;"Thé;4,5', 'A1;"Thé";4;5', 'A1;"Thé"vert;4'])
def test_one_faulty_quoted_line_among_plain_ones_is_named(tmp_path, line):
    plain = [f"R{number};Riz;1" for number in range(20)]
    assert cells_of(refusal(save(tmp_path, HEAD + "\n".join([*plain[:10], line, *plain[10:], ""])))) == ["12"]


@pytest.mark.parametrize(
    "body",
    ['A1;"Thé;4,5\nB2;Miel;12\n', 'A1;"Thé;4,5\nB2;"Miel";12\n', 'A1;"Thé;4,5\nB2;Pot de 12";12\n'],
    ids=["never closed", "closed by the next opening", "closed by an inch mark"],
)
def test_an_unclosed_quote_names_its_line(tmp_path, body):
    error = refusal(save(tmp_path, HEAD + body))
    assert cells_of(error) == ["2"]
    assert "quotation mark" in error.message


@pytest.mark.parametrize("separator", ";,")
@pytest.mark.parametrize("between", ["B2;Miel;12\n", "B2;Miel;12\n\n"])
def test_rows_between_two_stray_quotes_are_not_taken_for_one_value(tmp_path, separator, between):
    text = HEAD + f'A1;"Thé;4\n{between}C3;Pot de 12";7\n'
    assert cells_of(refusal(save(tmp_path, text.replace(";", separator)))) == ["2"]


@pytest.mark.parametrize("label", ["3, rue Haute\nBât. A, escalier 2, porte 4\n69001, Lyon", "1,5\n2,5"])
def test_a_value_on_several_lines_may_have_as_many_commas_as_rows_would(tmp_path, label):
    assert read(save(tmp_path, HEAD.replace(";", ",") + f'A1,"{label}",4\n')) == [("A1", label, 4)]


def test_exports_put_end_to_end_read_as_one(tmp_path):
    head = '\ufeff"Référence";"Désignation";"Prix HT"\n'
    assert read(save(tmp_path, f'{head}"A1";"Thé";4,5\n{head}"B2";"Miel";12\n')) == PRODUCTS


def test_more_values_than_headers_names_the_line(tmp_path):
    error = refusal(save(tmp_path, "Référence,Désignation,Prix HT\nA1,Thé,4,5\nB2,Miel,12\n"))
    assert cells_of(error) == ["2"]
    assert "4 values for 3 headers" in error.message


def test_one_very_wide_line_is_named_without_widening_the_others(tmp_path):
    file = save(tmp_path, HEAD + "".join(f"R{number};Riz;1\n" for number in range(3000)) + ";" * 16_383 + "x\n")
    tracemalloc.start()
    try:
        assert cells_of(refusal(file, encoding="utf-8")) == ["3002"]
        assert tracemalloc.get_traced_memory()[1] < 50_000_000
    finally:
        tracemalloc.stop()


def test_a_decimal_comma_that_spills_into_an_empty_last_column_is_noticed(tmp_path):
    text = "Référence,Désignation,Prix HT,Note\nA1,Thé,4,5,\nB2,Miel,12,\n"
    assert cells_of(refusal(save(tmp_path, text))) == ["2"]


def test_separators_left_at_the_end_of_lines_are_harmless(tmp_path):
    assert read(save(tmp_path, HEAD + "A1;Thé;4,5;\nB2;Miel;12;;\n;;\n")) == PRODUCTS


def test_the_padding_of_old_exports_is_dropped(tmp_path):
    assert read(save(tmp_path, TEXT.replace("Miel", "Miel\0") + "\x1a")) == PRODUCTS


def test_spaces_after_separators_are_harmless(tmp_path):
    assert read(save(tmp_path, 'Référence, Désignation, Prix HT\nA1, "Thé", 4.5\nB2, Miel, 12')) == PRODUCTS


ENCODINGS = pytest.mark.parametrize("encoding", ["utf-8", "cp1252", "utf-16", "utf-16-be"])


@ENCODINGS
@pytest.mark.parametrize("filler", ["é", ";", "x;"])
def test_a_line_of_more_than_a_megabyte_is_named(tmp_path, encoding, filler):
    error = refusal(save(tmp_path, (TEXT + filler * (MAX_LINE_BYTES + 1)).encode(encoding)))
    assert cells_of(error) == ["4"]
    assert "longer than 1 MB" in error.message


@ENCODINGS
@pytest.mark.parametrize("line", ["\n", "\r", ";;\r\n", '"", \n'])
def test_more_empty_lines_than_a_sheet_has_rows_are_refused(tmp_path, encoding, line):
    file = save(tmp_path, (TEXT + line * (MAX_EMPTY_LINES + 10)).encode(encoding))
    with pytest.raises(hns.Error, match="empty or hold only separators"):
        file.table(Price)


def test_a_whole_sheet_of_empty_rows_or_an_empty_line_after_each_row_is_within_the_limits():
    text = TEXT + ";;\r\n" * (MAX_EMPTY_LINES - 3)
    assert check_lines(text.encode()) is check_lines(b"1\r\r\n" * (MAX_EMPTY_LINES + 10)) is None


@pytest.mark.parametrize(("start", "row"), [(HEAD + 'A1;"Thé;4\n', "2"), ('"' + HEAD, "1")])
@pytest.mark.parametrize("lines", [2, 1100])
def test_an_unclosed_quote_is_the_one_fault_however_much_follows_it(tmp_path, start, row, lines):
    error = refusal(save(tmp_path, start + f"B2;{'Miel' * 250};cher\n" * lines))
    assert cells_of(error) == [row]
    assert "quotation mark" in error.message


def test_too_many_cells_are_refused_before_any_row_is_read(tmp_path):
    file = save(tmp_path, HEAD + "A1;Thé;4\n" * 30_000, max_cells=80_000)
    with pytest.raises(hns.Error, match="HNS_MAX_CELLS"):
        file.cell(None, "A1")
