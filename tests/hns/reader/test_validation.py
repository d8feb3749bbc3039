from decimal import Decimal
from enum import Enum
from typing import Annotated

import pytest
from pydantic import AfterValidator, ConfigDict, Field, PositiveInt, field_validator, model_validator

import hns
from hns import report
from tests.support.sheets import FORMATS, HEADER, HONEY, TEA, Product, cells_of, load, read, refusal, write


@pytest.mark.parametrize("kind", FORMATS)
def test_an_error_gives_sheet_cell_column_value_and_cause(tmp_path, kind):
    [problem] = refusal(write(tmp_path, kind, [HEADER, TEA, ["B2", "Miel", "sur devis"]])).problems
    assert problem == {
        "sheet": "" if kind == "csv" else "Tarifs",
        "cell": "C3",
        "column": "Prix HT",
        "value": "sur devis",
        "cause": "“sur devis” is not a number. Type the number alone, without other text.",
    }


def test_one_import_reports_all_its_errors_in_order_with_the_first_twenty_in_the_message(tmp_path):
    error = refusal(write(tmp_path, "csv", [HEADER, *([f"R{number}", None, "cher"] for number in range(6000))]))
    assert cells_of(error)[:3] == ["B2", "C2", "B3"]
    assert len(error.problems) == 10_000
    assert "12000 errors" in error.message
    assert len(error.message.splitlines()) == 22


@pytest.mark.parametrize("between", [0, 600])
def test_the_same_key_twice_names_both_rows(tmp_path, between):
    others = [[f"R{number}", "Riz", 1] for number in range(between)]
    error = refusal(write(tmp_path, "xlsx", [HEADER, HONEY, TEA, *others, ["A1 ", "Café", 2]]))
    assert cells_of(error) == [str(4 + between)]
    assert "“A1” is already on row 3" in error.message


@pytest.mark.parametrize("kind", ["csv", "xlsx"])
@pytest.mark.parametrize(
    ("last", "cells"),
    [(["Z", "Riz", 1], ["4"]), (["Z", "Riz", "cher"], ["4", "C8005"]), (["B2", "Riz", 1], ["4", "8005"])],
    ids=["alone", "before another fault", "before another repeat"],
)
def test_a_repeated_key_at_the_top_of_a_long_file_is_listed_first(tmp_path, kind, last, cells):
    others = [[f"R{number}", "Riz", 1] for number in range(8000)]
    assert cells_of(refusal(write(tmp_path, kind, [HEADER, HONEY, TEA, TEA, *others, last]))) == cells


def test_a_table_refused_for_a_repeated_key_leaves_no_row_behind(tmp_path):
    db = hns.Database.create(tmp_path / "data")
    with pytest.raises(hns.Error, match="“A1” is already on row 2"):
        db.load("t", write(tmp_path, "csv", [HEADER, TEA, HONEY, TEA]).table(Product))
    assert db.query("select * from t") == []
    assert db.load("t", write(tmp_path, "csv", [HEADER, TEA, HONEY]).table(Product)) == 2
    assert len(db.tables()[0]["key"]) == 1


@pytest.mark.parametrize("second", ["", "x", "x\x01y"], ids=["empty", "plain", "with a control character"])
def test_a_key_of_several_texts_is_repeated_whatever_they_hold(tmp_path, second):
    class Size(hns.Row):
        sku: Annotated[str, hns.Column(key=True)]
        size: Annotated[str | None, hns.Column(key=True)]
        price: int

    rows = [["sku", "size", "price"], ["A1", second, 1], ["A1", "L", 2], ["A1", second, 3]]
    assert cells_of(refusal(write(tmp_path, "csv", rows), Size, encoding="utf-8")) == ["4"]


def test_a_broken_constraint_in_a_key_neither_hides_nor_invents_repeated_keys(tmp_path):
    class Zoned(hns.Row):
        sku: Annotated[str, hns.Column(key=True), Field(max_length=3)]
        zone: Annotated[str, hns.Column(key=True)]

    rows = [["sku", "zone"], ["A1", "FR"], ["A2", "FR"], ["A1", "FR"], ["LONG", "BE"]]
    assert cells_of(refusal(write(tmp_path, "csv", rows), Zoned)) == ["4", "A5"]


def test_a_key_may_span_several_columns(tmp_path):
    class Tier(hns.Row):
        sku: Annotated[str, hns.Column(key=True)]
        least: Annotated[int, hns.Column(key=True)]

    rows = [["sku", "least"], ["A1", 1], ["A1", 10], ["B2", 1]]
    assert len(read(write(tmp_path, "csv", rows), Tier)) == 3
    assert cells_of(refusal(write(tmp_path, "csv", [*rows, ["A1", "10,0"]]), Tier)) == ["5"]


def test_constraints_hold_and_name_the_cell(tmp_path):
    class Checked(hns.Row):
        sku: Annotated[str, Field(pattern=r"^[A-Z]\d$")]
        price: Annotated[Decimal, Field(gt=0, decimal_places=2)]
        stock: PositiveInt | None

    rows = [["sku", "price", "stock"], ["A1", 4.5, None], ["B2", 1, 3]]
    assert read(write(tmp_path, "xlsx", rows), Checked) == [("A1", Decimal("4.5"), None), ("B2", 1, 3)]
    error = refusal(write(tmp_path, "xlsx", [*rows, ["c", 0, 1], ["D4", 1.234, -1], ["e", "cher", 1]]), Checked)
    assert cells_of(error) == ["A4", "B4", "B5", "C5", "A6", "B6"]
    assert "“0” must be more than 0" in error.message


def test_validators_run_and_their_results_are_what_is_loaded(tmp_path):
    class Tidied(Product):
        label: Annotated[str, hns.Column("Désignation"), AfterValidator(str.upper)]

        @field_validator("sku")
        @classmethod
        def in_capitals(cls, sku):
            return sku.upper()

    assert read(write(tmp_path, "csv", [HEADER, ["a1", "Thé", 1]]), Tidied) == [("A1", "THÉ", 1)]
    assert cells_of(refusal(write(tmp_path, "csv", [HEADER, TEA, ["a1", "Thé", 1]]), Tidied)) == ["3"]


@pytest.mark.parametrize("failure", [ValueError, hns.Error])
def test_a_check_on_the_whole_row_names_the_row(tmp_path, failure):
    class Cheap(Product):
        @model_validator(mode="after")
        def is_cheap(self):
            if self.price > 10:
                raise failure("Too dear.")
            return self

    assert refusal(write(tmp_path, "csv", [HEADER, TEA, HONEY]), Cheap).message == "Row 3: Too dear."


def test_a_models_settings_and_hooks_are_honoured(tmp_path):
    class Lower(Product):
        model_config = ConfigDict(str_to_lower=True)

    class Doubled(Product):
        def model_post_init(self, context):
            self.price *= 2

    file = write(tmp_path, "csv", [HEADER, HONEY])
    assert (read(file, Lower), read(file, Doubled)) == ([("b2", "miel", 12)], [("B2", "Miel", 24)])


def test_an_empty_cell_takes_the_default_unless_the_field_may_be_none(tmp_path):
    class Line(hns.Row):
        sku: str
        discount: Decimal = Decimal("0.1")
        pack: int | None = 6

    file = write(tmp_path, "csv", [["sku", "discount", "pack"], ["A1", None, None], ["B2", 0, 2]])
    assert read(file, Line) == [("A1", Decimal("0.1"), None), ("B2", 0, 2)]


def test_enums_and_lists_are_stored_as_their_values(tmp_path):
    class Size(Enum):
        SMALL = "S"

    class Shirt(hns.Row):
        size: Size
        colours: Annotated[list[str], hns.Column(parse=str.split)]

    file = write(tmp_path, "csv", [["size", "colours"], ["s", "bleu vert"]])
    assert load(file.table(Shirt)) == [("S", ["bleu", "vert"])]
    assert next(iter(file.table(Shirt))).size is Size.SMALL


def test_a_business_check_names_the_row_or_the_cell(tmp_path):
    _tea, honey = write(tmp_path, "xlsx", [HEADER, TEA, HONEY]).table(Product)
    assert hns.Error("Overlap.", row=honey).message == "Sheet “Tarifs”, row 3: Overlap."
    with report.collect() as collected:
        hns.warn("Dear.", row=honey.model_copy().cell("price"))
    assert collected.as_json()["warnings"] == ["Sheet “Tarifs”, cell C3, column “Prix HT”: Dear."]


def test_rows_loaded_from_two_sheets_may_not_share_a_key(tmp_path):
    file = write(tmp_path, "xlsx", [HEADER, TEA], Hiver=[HEADER, HONEY, TEA])
    with pytest.raises(hns.Error, match="“Hiver”, row 3: “A1” is already on row 2 of “Tarifs”"):
        load([row for sheet in file.sheets for row in file.table(Product, sheet)])
