"""Patterns in the pipeline file."""

import pytest

from airflow_provider_repl import Pipeline, PipelineError, load_pipeline

HEAD = "name: shop\nsource: {conn_id: a}\ntarget: {conn_id: b}\n"


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "p.yaml").write_text(HEAD + text)
        return load_pipeline(tmp_path / "p.yaml")

    return load


def test_patterns_take_the_defaults_and_survive_json(load):
    pipeline = load('defaults: {deletes: flag}\ntables: [{match: "s*", except: [x]}, t]')
    assert [table.name for table in pipeline.tables] == ["t"]
    assert pipeline.matches[0].table("sales").deletes == "flag"
    assert Pipeline.model_validate_json(pipeline.model_dump_json()) == pipeline
    assert Pipeline.model_validate(pipeline.model_dump(exclude_defaults=True)) == pipeline


@pytest.mark.parametrize(
    ("entry", "said"),
    [
        ("{name: u, mdoe: history}", "mdoe: Unknown key. Did you mean 'mode'"),
        ("{match: u, excpt: [a]}", "excpt: Unknown key. Did you mean 'except'"),
        ("{match: u, name: u}", "name: An entry has either"),
        ("{name: u, except: [a]}", "except: This goes with `match`"),
        ('{match: "sales_%"}', "match: A pattern is"),
        ("{match: u, target_table: v}", "target_table: Each table needs its own"),
        ("{match: u, changed_at: at}", "changed_at: Triggers need no such column"),
        ("t", "'t' is listed twice"),
    ],
)
def test_a_mistake_is_shown_where_it_stands(load, entry, said):
    with pytest.raises(PipelineError, match=rf"p.yaml:7: tables\[2\].*{said}"):
        load(f"tables:\n  - match: a\n  - t\n  - {entry}\n")
