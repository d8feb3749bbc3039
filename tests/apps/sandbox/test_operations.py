import hashlib
import io
from concurrent.futures import ThreadPoolExecutor

import openpyxl
import pytest

from apps.sandbox import operations
from apps.sandbox.errors import SandboxUnavailable, ScriptFailed
from apps.sandbox.operations import Reply, Source, replay, run_import, run_operation
from tests.support.sandbox import CSV, OBEDIENT, PRICES, make_config, make_file, make_package


@pytest.fixture
def imports(tmp_path):
    def run(content, code=PRICES, **limits):
        package, source = make_package(tmp_path, code), make_file(tmp_path, "source", content)
        config = make_config(tmp_path, **limits)
        return run_import(config, package, sources={"": Source(source, "tarifs.csv")}, data=tmp_path / "data")

    return run


def test_an_import_gives_its_info_tables_report_and_log(imports):
    more = "print('loaded')\n@hns.step\ndef name(file: hns.File):\n    print('named')\n    return {'file': file.name}"
    imported = imports(CSV, PRICES + more)
    assert imported.info == {"products": 2, "file": "tarifs.csv"}
    assert [(table["name"], table["rows"], table["key"]) for table in imported.tables] == [("products", 2, ["sku"])]
    assert imported.report["tables"][0]["rows"] == 2
    assert imported.log == "loaded\nnamed\n"


def test_the_digest_follows_the_rows_and_the_info_but_not_the_bytes(imports):
    digest = imports(CSV).digest
    assert imports(CSV.replace(";", "\t")).digest == digest
    assert imports(CSV.replace("12,50", "12,60")).digest != digest
    assert imports(CSV, PRICES.replace('{"products":', '{"count":')).digest != digest


def test_a_faulty_file_names_its_cells_and_leaves_no_data(imports, tmp_path):
    with pytest.raises(ScriptFailed, match="B3") as failure:
        imports(CSV.replace("6,90", "sur devis"))
    assert [(each["cell"], each["value"]) for each in failure.value.problems] == [("B3", "sur devis")]
    assert not (tmp_path / "data").exists()


FILL = "db.execute('create table t(b)')\nwhile True: db.execute('insert into t values (zeroblob(1000000))')"


@pytest.mark.parametrize(
    ("code", "limits", "message"),
    [
        ("while True: pass", {"import_seconds": 1}, "HNS_IMPORT_SECONDS"),
        ("while True: kept.append([None] * 10)", {"import_memory_mb": 100}, "HNS_IMPORT_MEMORY_MB"),
        (FILL, {"max_data_mb": 2}, "HNS_MAX_DATA_MB"),
        ("#" * 1_100_000, {"max_file_mb": 1}, "HNS_MAX_FILE_MB"),
        ("while True: print('x' * 9999)", {"max_output_mb": 1}, "HNS_MAX_OUTPUT_MB"),
        ("os.abort()", {}, "The import crashed"),
        ("{}['margin']", {}, "^The import met an unexpected error. The pipeline's editors can read the log.$"),
    ],
    ids=["time", "memory", "data", "file", "output", "abort", "bug"],
)
def test_an_import_past_a_limit_fails_with_the_setting_and_leaves_no_data(imports, tmp_path, code, limits, message):
    with pytest.raises(ScriptFailed, match=message):
        imports(code, OBEDIENT, **limits)
    assert not (tmp_path / "data").exists()


def test_a_sheet_that_makes_the_parser_abort_is_a_failure_with_a_message(imports):
    workbook, saved = openpyxl.Workbook(), io.BytesIO()
    workbook.active["A1"] = workbook.active["XFD5000"] = 1
    workbook.save(saved)
    code = f"""
import io, python_calamine
python_calamine.CalamineWorkbook.from_filelike(io.BytesIO({saved.getvalue()!r})).get_sheet_by_index(0).to_python()
"""
    with pytest.raises(ScriptFailed, match="HNS_IMPORT_MEMORY_MB"):
        imports(code, OBEDIENT, import_memory_mb=300)


def test_a_full_disk_is_not_held_against_the_file(imports, tmp_path):
    with pytest.raises(SandboxUnavailable, match="disk may be full"):
        imports(f"db.query('pragma max_page_count = 10')\n{FILL}", OBEDIENT)  # SQLite's error is that of a full disk
    assert not (tmp_path / "data").exists()


def test_a_forged_summary_of_an_import_is_not_believed(imports):
    with pytest.raises(ScriptFailed, match="interfered"):
        imports("type(db).tables = lambda self: [{'name': 'products', 'rows': 'many'}]", OBEDIENT)


def test_imports_run_side_by_side_from_threads(tmp_path):
    config, package = make_config(tmp_path), make_package(tmp_path)

    def count(rows):
        source = make_file(tmp_path, f"{rows}", "Référence;Prix HT\n" + "".join(f"A{n};1\n" for n in range(rows)))
        return run_import(config, package, sources={"": Source(source, "a.csv")}, data=tmp_path / f"data{rows}").info[
            "products"
        ]

    with ThreadPoolExecutor() as threads:
        assert list(threads.map(count, [1, 2, 3])) == [1, 2, 3]


def test_a_replay_gives_each_calls_result_or_error_and_leaves_the_data_as_it_was(imports, tmp_path):
    imports(CSV)
    before = hashlib.sha256((tmp_path / "data").read_bytes()).digest()
    package = make_package(tmp_path, PRICES + "@hns.tool\ndef crash():\n    import os; os.abort()")
    calls = [("price", {"sku": "Z9"}), ("crash", {}), ("prix", {}), ("price", {"sku": "A1", "quantity": 3})]
    assert replay(make_config(tmp_path), package, data=tmp_path / "data", calls=calls) == [
        Reply(error="No product has the reference Z9."),
        Reply(error="The tool crashed. The pipeline's editors can read the log."),
        Reply(error="There is no tool named prix. Did you mean price?"),
        Reply(result={"total": "37.50"}),
    ]
    assert hashlib.sha256((tmp_path / "data").read_bytes()).digest() == before


def test_a_slow_replay_stops_and_says_which_calls_were_not_tried(tmp_path, monkeypatch):
    monkeypatch.setattr(operations, "SERIES_LENGTH", 0.01)
    package, calls = make_package(tmp_path, OBEDIENT), [("run", {"code": "time.sleep(0.1)"})] * 3
    replies = replay(make_config(tmp_path), package, data=make_file(tmp_path, "data"), calls=calls)
    assert [reply.tried for reply in replies] == [True, False, False]


def test_an_operation_reads_the_files_it_is_given_and_no_other(tmp_path):
    config, file = make_config(tmp_path), make_file(tmp_path, "file")
    name = "hns.worker.diagnosis:open_doors"
    assert run_operation(config, name, {}, files={"forbidden": file}, reply=list[str]) == ["Landlock"]
    assert run_operation(config, name, {"forbidden": str(file)}, files={}, reply=list[str]) == []


def test_an_operation_is_a_function_of_the_sdk_with_a_reply_of_the_stated_type(tmp_path):
    with pytest.raises(ValueError, match="not a function of the SDK"):
        run_operation(make_config(tmp_path), "os:getpid", {}, files={}, reply=int)
    with pytest.raises(ScriptFailed):
        run_operation(make_config(tmp_path), "hns.text:fold", {"text": "Été"}, files={}, reply=int)
