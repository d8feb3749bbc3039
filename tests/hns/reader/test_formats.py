import io
import re
import struct
import zipfile
from datetime import date
from decimal import Decimal
from typing import Annotated

import openpyxl
import pytest
import xlsxwriter
import xlwt
from openpyxl.utils.datetime import CALENDAR_MAC_1904

import hns
from tests.support.sheets import (
    FORMATS,
    HEADER,
    HONEY,
    PRODUCTS,
    TEA,
    WORKBOOKS,
    Failed,
    Styled,
    cells_of,
    read,
    read_with_report,
    refusal,
    rezip,
    save,
    write,
)  # fmt: skip

SHEET = "xl/worksheets/sheet1.xml"
TABLE = [HEADER, TEA, HONEY]


class Offer(hns.Row):
    sku: Annotated[str, hns.Column("Référence")]
    price: Annotated[Decimal | None, hns.Column("Prix HT")]


def saved_by_openpyxl(folder, rows, prepare=lambda book: None):
    book, result = openpyxl.Workbook(), io.BytesIO()
    prepare(book)
    for row in rows:
        book.active.append(row)
    book.save(result)
    return save(folder, result.getvalue())


@pytest.mark.parametrize("kind", FORMATS)
def test_the_content_decides_the_format_whatever_the_name(tmp_path, kind):
    assert read(write(tmp_path, kind, TABLE)) == PRODUCTS


def test_strict_ooxml_is_read(tmp_path):
    file = write(tmp_path, "xlsx", TABLE, hidden=[3])

    def strict(xml):
        xml = xml.replace("schemas.openxmlformats.org/spreadsheetml/2006", "purl.oclc.org/ooxml/spreadsheetml")
        return xml.replace("schemas.openxmlformats.org/officeDocument/2006", "purl.oclc.org/ooxml/officeDocument")

    for part in (SHEET, "xl/workbook.xml", "xl/styles.xml", "xl/_rels/workbook.xml.rels", "_rels/.rels"):
        file = save(tmp_path, rezip(file, part, strict))
    assert read(file, hidden="skip") == PRODUCTS[:1]


def test_a_wrong_dimension_record_cuts_nothing_off(tmp_path):
    content = rezip(write(tmp_path, "xlsx", TABLE), SHEET, lambda xml: xml.replace('ref="A1:C3"', 'ref="A1:A1"'))
    assert read(save(tmp_path, content)) == PRODUCTS


@pytest.mark.parametrize(
    "respell",
    [
        lambda xml: re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x="),
        lambda xml: re.sub(r' r="\w+"', "", xml),
        lambda xml: re.sub(r'<c (r="\w+") ([^>/]+)', r"<c \2 \1", xml).replace('"', "'"),
        lambda xml: re.sub("><(?!/)", ">\n  <", xml),
    ],
    ids=["prefixed", "no references", "attributes reordered", "indented"],
)
def test_hidden_rows_codes_and_formulas_are_found_however_the_xml_is_written(tmp_path, respell):
    rows = [HEADER, [Styled(7, "000"), "Thé", 4.5], HONEY, ["C3", "Riz", "=1+1"]]
    file = save(tmp_path, rezip(write(tmp_path, "xlsx", rows, hidden=[3]), SHEET, respell))
    assert read(file, range="A1:C3", hidden="skip") == [("007", "Thé", Decimal("4.5"))]
    assert cells_of(refusal(file)) == ["C4"]


def test_a_long_sheet_is_searched_to_its_end(tmp_path):
    rows = [HEADER, *([f"R{number}", "Thé", 1] for number in range(6000)), ["Z", "Riz", "=1+1"]]
    file = write(tmp_path, "xlsx", rows, hidden=[5000])
    assert cells_of(refusal(file)) == ["C6002"]
    assert read_with_report(file, range="1:6001")[1]["hidden"] == 1


def test_dates_counted_from_1904_are_the_same_days(tmp_path):
    class Day(hns.Row):
        day: date

    file = saved_by_openpyxl(tmp_path, [["day"], [date(2026, 3, 4)]], lambda b: setattr(b, "epoch", CALENDAR_MAC_1904))
    assert read(file, Day) == [(date(2026, 3, 4),)]


def zipped(**parts):
    result = io.BytesIO()
    with zipfile.ZipFile(result, "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return result.getvalue()


@pytest.mark.parametrize(
    ("content", "said"),
    [
        (b"", "empty"),
        (b"\r\n \r\n", "empty"),
        (b"<!DOCTYPE html><table><tr><td>Prix</td></tr></table>", "HTML"),
        ("\ufeff<html><body></body></html>".encode("utf-16-le"), "HTML"),
        (b'<?xml version="1.0"?><Workbook/>', "XML"),
        (b"%PDF-1.7", "PDF"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "neither a workbook nor text"),
        (zipped(**{"word/document.xml": "<document/>"}), "another kind"),
        (zipped(**{"xl/workbook.bin": ""}), "xlsb"),
        (zipped(**{"content.xml": "?", "META-INF/manifest.xml": "<manifest:encryption-data/>"}), "password"),
    ],
)
def test_a_file_that_is_no_table_is_called_what_it_is(tmp_path, content, said):
    assert said in refusal(save(tmp_path, content)).message


def test_a_password_is_named_in_both_of_excels_formats(tmp_path):
    xls = write(tmp_path, "xls", TABLE).read_bytes()
    locked_xls = xls.replace(b"\xe1\x00\x02\x00", b"\x2f\x00\x02\x00", 1)  # the record that announces a password
    entry = xls.index("Workbook".encode("utf-16-le"))
    name = "EncryptedPackage\0".encode("utf-16-le")
    locked_xlsx = xls[:entry] + name.ljust(64, b"\0") + bytes([len(name)]) + xls[entry + 65 :]
    assert "password" in refusal(save(tmp_path, locked_xls)).message
    assert "password" in refusal(save(tmp_path, locked_xlsx)).message


@pytest.mark.parametrize("kind", WORKBOOKS)
def test_a_workbook_that_was_cut_off_says_so(tmp_path, kind):
    content = write(tmp_path, kind, TABLE).read_bytes()
    assert "cut off" in refusal(save(tmp_path, content[: len(content) // 2])).message


@pytest.mark.parametrize("kind", WORKBOOKS)
def test_a_workbook_without_content_says_so(tmp_path, kind):
    assert "empty" in refusal(write(tmp_path, kind, [])).message


@pytest.mark.parametrize("kind", FORMATS)
def test_an_error_cell_is_named_even_in_an_optional_column(tmp_path, kind):
    error = refusal(write(tmp_path, kind, [HEADER, ["A1", Failed(), 1], ["B2", "Miel", Failed()]]), Offer)
    assert cells_of(error) == ["C3"]
    assert "#N/A" in error.message


def test_a_formula_without_a_stored_result_is_named(tmp_path):
    error = refusal(saved_by_openpyxl(tmp_path, [HEADER, TEA, ["B2", "Miel", "=C2*2"], [None, None, "=C3*2"]]), Offer)
    assert cells_of(error) == ["C3", "A4", "C4"]
    assert "=C2*2" in error.message


def test_an_ods_formula_without_a_stored_result_is_named(tmp_path):
    def forget(xml):
        return re.sub(r'office:value-type="float" office:value="0"([^>]*)><text:p>#N/A</text:p>', r"\1>", xml)

    content = rezip(write(tmp_path, "ods", [HEADER, ["A1", "Thé", Failed()]]), "content.xml", forget)
    assert "no stored result" in refusal(save(tmp_path, content), Offer).message


XLS_EMPTY_RESULT = b"\3\0\0\0\0\0\xff\xff"


@pytest.fixture
def xls_with_formulas(tmp_path):
    rows = [HEADER, ["A1", "Thé", xlwt.Formula("1/2")], ["B2", "Miel", xlwt.Formula('IF(C2>1,C2,"")')]]
    return write(tmp_path, "xls", rows).read_bytes()


@pytest.mark.parametrize("placeholder", [XLS_EMPTY_RESULT, bytes(8)], ids=["empty", "zero"])
def test_an_xls_formula_that_was_never_calculated_is_named(tmp_path, xls_with_formulas, placeholder):
    error = refusal(save(tmp_path, xls_with_formulas.replace(XLS_EMPTY_RESULT, placeholder)), Offer)
    assert cells_of(error) == ["C2", "C3"]
    assert "no stored result" in error.message


def test_an_xls_formula_that_was_calculated_may_give_an_empty_text(tmp_path, xls_with_formulas):
    with_a_result = xls_with_formulas.replace(XLS_EMPTY_RESULT, struct.pack("<d", 0.5), 1)
    assert read(save(tmp_path, with_a_result), Offer) == [("A1", Decimal("0.5")), ("B2", None)]

    signed = xls_with_formulas.replace(b"\xe1\x00\x02\x00", b"\xc1\x01\x02\x00", 1)  # in place of an idle record
    assert read(save(tmp_path, signed), Offer) == [("A1", None), ("B2", None)]


def test_a_writers_dummy_zero_is_named_but_a_calculated_zero_is_read(tmp_path):
    file = write(tmp_path, "xlsx", [HEADER, ["A1", "Thé", "=1-1"]])
    assert cells_of(refusal(file)) == ["C2"]
    calculated = rezip(file, "xl/workbook.xml", lambda xml: xml.replace('fullCalcOnLoad="1"', ""))
    assert read(save(tmp_path, calculated)) == [("A1", "Thé", 0)]


def test_formulas_give_their_stored_results_even_an_empty_text(tmp_path):
    result = io.BytesIO()
    with xlsxwriter.Workbook(result) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, HEADER)
        sheet.write_column(1, 0, ["A1", "B2"])
        sheet.write_formula("C2", "=1/2", None, 0.5)
        sheet.write_formula("C3", '=""', None, "empty")
    content = rezip(save(tmp_path, result.getvalue()), SHEET, lambda xml: xml.replace("empty", ""))
    assert read(save(tmp_path, content), Offer) == [("A1", Decimal("0.5")), ("B2", None)]


@pytest.mark.parametrize("kind", WORKBOOKS)
def test_a_stray_cell_within_the_limit_is_reported_and_the_table_read(tmp_path, kind):
    rows, report = read_with_report(write(tmp_path, kind, [*TABLE, *[[]] * 600, [None] * 40 + ["x"]]))
    assert (rows, [skipped["row"] for skipped in report["skipped"]]) == (PRODUCTS, [604])


def test_a_stray_cell_past_the_limit_is_named_before_the_memory_is_used(tmp_path):
    file = saved_by_openpyxl(tmp_path, [], lambda book: book.active.cell(1_000_000, 16_384, "x").parent.cell(1, 1, "a"))
    error = refusal(file)
    assert cells_of(error) == ["XFD1000000"]
    assert "HNS_MAX_CELLS" in error.message


def test_a_far_cell_that_is_only_formatted_does_not_count(tmp_path):
    def colour_far_cell(xml):
        return xml.replace("</sheetData>", '<row r="1048576"><c r="XFD1048576" s="0"/></row></sheetData>')

    assert read(save(tmp_path, rezip(write(tmp_path, "xlsx", TABLE), SHEET, colour_far_cell))) == PRODUCTS


@pytest.mark.parametrize("kind", FORMATS)
def test_the_cell_limit_holds_in_every_format(tmp_path, kind):
    content = write(tmp_path, kind, TABLE).read_bytes()
    assert read(save(tmp_path, content, max_cells=9)) == PRODUCTS
    assert "HNS_MAX_CELLS" in refusal(save(tmp_path, content, max_cells=8)).message


def test_a_workbook_too_large_once_unzipped_names_the_setting(tmp_path):
    content = write(tmp_path, "xlsx", TABLE).read_bytes()
    assert "HNS_MAX_UNZIPPED_MB" in refusal(save(tmp_path, content, max_unzipped_bytes=1000)).message


def test_a_comment_in_an_ods_cell_is_not_part_of_its_text(tmp_path):
    note = "<office:annotation><text:p>à revoir</text:p></office:annotation><text:p>Thé"
    content = rezip(write(tmp_path, "ods", TABLE), "content.xml", lambda xml: xml.replace("<text:p>Thé", note))
    assert read(save(tmp_path, content)) == PRODUCTS
