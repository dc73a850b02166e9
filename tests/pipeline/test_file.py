"""Pipeline files as people write and save them."""

import re
from datetime import timedelta
from pathlib import Path

import pytest

from airflow_provider_repl.errors import PipelineError
from airflow_provider_repl.pipeline import (
    AirflowSettings,
    ArchiveTable,
    Backlog,
    Pipeline,
    SourceSettings,
    Timeouts,
    load_pipeline,
)

HEAD = "name: shop\nsource: {conn_id: erp}\ntarget: {conn_id: warehouse}\n"
MANUAL = (Path(__file__).parents[2] / "docs/pipeline.md").read_text()
FULL = re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL)[1]


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def load(content):
        Path("p.yaml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return load_pipeline("p.yaml")

    return load


@pytest.fixture
def refusal(load):
    def refusal(content):
        with pytest.raises(PipelineError) as caught:
            load(content)
        return str(caught.value)

    return refusal


def test_the_manuals_examples_load(load):
    for example in re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL):
        assert load(example).tables[0].name == "orders"
    names = {}
    exec(re.search(r"```python\n(.*?)```", MANUAL, re.DOTALL)[1], names)
    assert names["pipeline"].tables[1].exclude == ("tax_id",)


@pytest.mark.parametrize(
    "model", [Pipeline, SourceSettings, Backlog, Timeouts, AirflowSettings, ArchiveTable]
)
def test_the_manual_names_every_option(model):
    keys = [field.alias or name for name, field in model.model_fields.items()]
    keys = [key for key in keys if key != "matches"]  # a file has those under `tables`
    assert [key for key in keys if f"`{key}`" not in MANUAL] == []


def test_values_get_their_types(load):
    pipeline = load(FULL)
    assert pipeline.backlog.cap_rows == 50_000_000
    assert pipeline.backlog.alert_age == timedelta(hours=1)
    assert pipeline.schedule == "*/5 * * * 1-5"
    assert [table.label for table in pipeline.tables] == ["orders", "order_lines", "crm.customers"]
    assert {table.on_bad_row for table in pipeline.tables} == {"quarantine"}


@pytest.mark.parametrize(
    "saved",
    [
        FULL.replace("\n", "\r\n"),
        FULL.replace("\n", "\r"),
        "\ufeff" + FULL,
        FULL.rstrip(),
        f"---\n{FULL}...\n",
        FULL.replace("\n", "  \n\n"),
        FULL.replace("quarantine", "Quarantine").replace("America/Chicago", "america/chicago"),
    ],
    ids=["crlf", "cr", "bom", "no-last-newline", "markers", "spaces", "letter-case"],
)
def test_a_file_reads_the_same_however_it_was_saved(load, saved):
    assert load(saved) == load(FULL)


@pytest.mark.parametrize(
    "name",
    ["no", "ON", "2024", "010", "1e3", "0x1F", "1_000", "12:30", "2024-01-01", "null", "注文"],
)
def test_a_name_is_never_a_number_or_a_switch(load, name):
    text = f"{HEAD}tables:\n- {name}\n- name: t\n  key: [{name}]\n  rename:\n    {name}: x\n"
    plain, mapping = load(text).tables
    assert (plain.name, mapping.key, mapping.rename) == (name, (name,), {name: "x"})


def test_owned_values_keep_their_spelling(load):
    (table,) = load(HEAD + "tables: [{name: t, owns: {column: c, in: [007, NO, 1.50]}}]").tables
    assert table.owns.values == ("007", "NO", "1.50")


def test_anchors_and_merges(load):
    text = HEAD + "tables:\n- &a {name: a, key: id, deletes: flag}\n- {<<: *a, name: b}\n"
    table = load(text).tables[1]
    assert (table.name, table.key, table.deletes) == ("b", ("id",), "flag")


def test_a_variable_is_one_value_whatever_it_holds(load, monkeypatch):
    monkeypatch.setenv("ODD", "x\ntables: [evil] # ${ROWS}")
    monkeypatch.setenv("ROWS", "10")
    text = HEAD + "# ${UNSET}\nchunk_rows: ${ROWS}\ntables:\n- name: t\n  where: ${ODD} $${A} v$b\n"
    pipeline = load(text)
    assert pipeline.chunk_rows == 10
    assert pipeline.tables[0].where == "x\ntables: [evil] # ${ROWS} ${A} v$b"


MISTAKES = [
    ("tabels: [t]", "4: tabels: Unknown key. Did you mean 'tables'?"),
    ("Tables: [t]", "4: Tables: Unknown key. Did you mean 'tables'?"),
    (
        "tables:\n- a\n- name: b\n  exlude: [c]",
        "7: tables[1].exlude: Unknown key. Did you mean 'ex",
    ),
    ("tables:\n- {name: b, schema_name: c}", "5: tables[0].schema_name: Unknown key. Did you mean"),
    ("tables:\n- {name: b, owns: {colum: c}}", "5: tables[0].owns.colum: Unknown key. Did you"),
    ("tables:\n- orders:\n    key: id", "write `- name: orders`"),
    ("tables:\n- {name: t, flavour: {a: b}}", "tables[0].flavour: Unknown key. Choose"),
    ("tables:\n- {name: t, renam: {a: b}}", "Unknown key. Did you mean 'rename'"),
    ("tables:\n- {name:orders}", "Put a space after the colon"),
    ("tables:\n- key: id", "5: tables[0].name: This key is required"),
    ("tables:\n- a\n-\n", "tables[1]: This has no value"),
    ("tables:\n- name: null", "5: tables[0].name: This has no value"),
    ("tables:\n- ''", "5: tables[0].name: This is empty"),
    ("tables:\n- a.b.c", "5: tables[0]: 'a.b.c' is neither table nor schema.table"),
    ("defaults: {key: id}\ntables:\n- a.b.c", "6: tables[0]: 'a.b.c' is neither"),
    ("tables: a, b", "4: tables: Write a list in brackets: [a, b]"),
    ("tables: {a: {key: id}}", "4: tables: Expected a list"),
    ("tables: []", "4: tables: There is nothing to do"),
    ("tables:\n- a\n- b\n- a", "7: tables[2]: 'a' is listed twice"),
    ("tables: [a]\ntables: [b]", "5: tables: This key is already set on line 4"),
    ("tables:\n- name: t\n  mode: histroy", "6: tables[0].mode: 'histroy' is not a choice. Did"),
    ("tables:\n- name: t\n  copy_indexes: maybe", "6: tables[0].copy_indexes: Expected true or"),
    ("tables:\n- name: t\n  rename: [a]", "6: tables[0].rename: Expected a mapping"),
    ("tables:\n- name: t\n  owns: {column: c, between: [1]}", "Expected two values"),
    ("tables:\n- name: t\n  owns: {column: c, between: [1,999,999]}", "Expected two values"),
    ("tables:\n- name: t\n  key: id\n  exclude: id", "7: tables[0].exclude: 'id' is part of the"),
    ('tables: ["a\\0"]', "holds a NUL"),
    ("tables: [a, b]\ndefaults:\n  on_gapp: fail", "6: defaults.on_gapp: Unknown key. Did you"),
    ("tables: [a]\ndefaults:\n  name: b", "6: defaults.name: Unknown key"),
    ("tables: [{name: a, key: id}]\ndefaults:\n  exclude: id", "6: tables[0].exclude: 'id' is"),
    ("tables: [orders]\ngroups:\n  g:\n  - order", "7: groups.g[0]: The pipeline lists no table"),
    (
        "tables: [a, {name: b, capture: compare, compare_every: 1h}]\ngroups:\n  g: [a, b]",
        "6: groups.g[1]: By `compare_every`, 'b' would arrive later",
    ),
    ("archive:\n- name: t", "5: archive[0].move_where: This key is required"),
    ("tables: [t]\nschedule: 61 * * * *", "5: schedule: '61 * * * *' is not a schedule"),
    ("tables: [t]\nschedule: 0 0 31 2 *", "is not a schedule"),
    ("tables: [t]\nschedule: 0 0 12 * * *", "Write five cron fields"),
    ("tables: [t]\nschedule: 30", "a duration such as 30s"),
    ("tables: [t]\nschedule: 0s", "cannot be zero"),
    ("tables: [t]\nschedule: '@continous'", "Did you mean '@continuous'?"),
    ("tables: [t]\ntimezone: America/Chicgo", "Did you mean 'America/Chicago'?"),
    ("tables: [t]\ntimezone: America", "5: timezone: There is no time zone"),
    ("tables: [t]\nkeep_log: 7", "5: keep_log: '7' is not a duration"),
    ("tables: [t]\nkeep_log: 1M", "'1M' is not a duration"),
    ("tables: [t]\nkeep_log: 999999999d", "must lie between"),
    ("tables: [t]\nchunk_rows: 0", "5: chunk_rows: Expected a value greater than 0"),
    ("tables: [t]\nchunk_rows: 1,000", "5: chunk_rows: Expected a whole number"),
    ("tables: [t]\nchunk_rows: 250.000", "5: chunk_rows: Expected a whole number"),
    ("tables: [t]\nbacklog: 5", "5: backlog: Expected a mapping, with keys such as min_rows"),
    ("tables: [t]\nairflow: {retry: 1}", "Did you mean 'retries'?"),
    ("tables:\n- ${REPL_UNSET}", "5: tables[0]: The environment variable REPL_UNSET is not set"),
    ("tables:\n- ${A:-b}", "5: tables[0]: Write ${NAME}"),
    ("tables: [${A}]", 'put "${NAME}" in quotes'),
    ("tables:\n- {name: t, types: {n: numeric(9,2)}}", "a comma ends the value"),
    ("tables:\xa0[t]\nchunk_rows: 1", "4: This line holds a non-breaking space"),
    ("tables: [t]\n```", "Remove the Markdown fence"),
    ("tables:\n\t- t", "Indent with spaces, not tabs"),
    ("tables: [t]\nschedule: */5 * * * *", "Put a value that begins with * in quotes"),
    ("tables: [t]\nschedule: @daily", "Put the value in quotes"),
    ("tables: [a, b\nchunk_rows: 1\n", "4: This is not YAML"),
    ("tables: ['a]\nchunk_rows: 1\n", "Close the quote"),
    ("tables:\n- {{ var.value.t }}", "5: tables[0]: A key must be a name"),
    ("tables: [t]\n---\nname: other", "a file of its own"),
    ("tables: [t]\n\x07", "5: YAML does not allow the character U+0007"),
    ("tables: !include more.yaml", "4: tables: Tags mean nothing here"),
    ("tables: !!python/tuple [t]", "4: tables: Tags mean nothing here"),
    ("tables:\n- <<: a", "5: tables[0]: << takes a mapping"),
]


@pytest.mark.parametrize(("text", "message"), MISTAKES, ids=[text for text, _ in MISTAKES])
def test_a_mistake_gets_its_line_key_and_remedy(refusal, text, message):
    assert message in refusal(HEAD + text)


def test_all_mistakes_are_told_at_once_in_the_files_order(refusal):
    lines = refusal("tables: [a.b.c]\nname: my shop\nsource: {}\n").splitlines()
    assert [line.split(": ")[:2] for line in lines] == [
        ["p.yaml:1", "target"],
        ["p.yaml:1", "tables[0]"],
        ["p.yaml:2", "name"],
        ["p.yaml:3", "source.conn_id"],
    ]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "The file is empty"),
        ("# nothing yet\n", "The file is empty"),
        ("- orders", "Expected a mapping, with keys such as name, source, target"),
        (FULL.encode("utf-16"), "p.yaml:1: This is not UTF-8"),
        ((HEAD + "tables: [café]").encode("cp1252"), "p.yaml:4: This is not UTF-8"),
    ],
    ids=["empty", "comment", "list", "utf-16", "cp1252"],
)
def test_a_file_that_is_no_pipeline(refusal, content, message):
    assert message in refusal(content)


def test_a_missing_file_or_a_folder(tmp_path):
    for path in (tmp_path / "absent.yaml", tmp_path):
        with pytest.raises(PipelineError, match="Cannot read the pipeline file"):
            load_pipeline(path)


@pytest.mark.parametrize(
    "source",
    ["{conn_id: 'postgres://u:hunter2@db/x'}", "{conn_id: a, password: hunter2}", "@hunter2"],
)
def test_a_misplaced_password_is_not_repeated(refusal, source):
    assert "hunter2" not in refusal(f"name: a\nsource: {source}\ntarget: {{conn_id: b}}\ntables: t")


def doubling(first, step):
    levels = (f"a{n}: &a{n} {step.replace('*', f'*a{n - 1}')}\n" for n in range(1, 15))
    return f"a0: &a0 {first}\n" + "".join(levels)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("#" * 300_000, "up to 256 KiB"),
        ("a: " + "[" * 100_000, "more than 20 levels"),
        ("a: &a [*a]", "refer to itself"),
        ("a: &a {<<: *a}", "refer to itself"),
        (doubling("[x]", "[*, *, *, *]"), "more than 200,000 values"),
        (doubling("{x: y}", "{<<: [*, *, *, *]}"), "more than 200,000 values"),
        (doubling("x" * 100_000, "[*, *]"), "10,000,000 characters"),
    ],
    ids=["size", "depth", "cycle", "merge-cycle", "aliases", "merges", "long-text"],
)
def test_a_file_past_a_limit_is_refused(refusal, text, message):
    assert message in refusal(text)
