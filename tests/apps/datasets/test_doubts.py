"""A doubt that the file in force did not raise makes the next one wait for an editor."""

from tests.support.pages import text_of
from tests.support.tarifs import csv


def with_a_new_column(price):
    return f"Référence;Prix HT;Prix promo\nA1;{price};9\nB2;5;4\nC3;7;6\n".encode()


def test_a_new_doubt_holds_the_file_once_and_both_writer_and_editor_read_why(node, editor, writer):
    run = writer.hand_in(with_a_new_column(10))

    assert run["outcome"] == "held"
    assert "No row changed. To be checked in the file: The column “Prix promo” is new." in run["message"]
    assert "est nouvelle" in editor.pages.get(node.get_absolute_url(), headers={"Accept-Language": "fr"}).text
    assert "“Prix promo” is new" in text_of(writer.pages.get(f"{node.get_upload_url()}{run['id']}/"), ".doubt")

    editor.make_current(1)
    assert writer.hand_in(with_a_new_column(11))["outcome"] == "imported"


def test_a_folders_file_with_the_same_rows_is_held_for_a_new_doubt_but_not_at_each_save(folder, editor):
    folder.put("tarifs.csv", csv(11, padding=1))
    assert editor.check_now()["outcome"] == "unchanged"

    folder.put("tarifs.csv", with_a_new_column(11))
    assert editor.check_now()["outcome"] == "held"

    folder.put("tarifs.csv", with_a_new_column(11) + b"\n")
    assert (editor.check_now()["outcome"], editor.status()["state"]) == ("unchanged", "held")
