"""The shipped JSON Schema takes the files that the product takes, and marks mistakes."""

import json
import re

import pytest
import yaml
from jsonschema import Draft7Validator

from airflow_provider_repl.pipeline.json_schema import SHIPPED
from tests.pipeline.schema import ROOT, generated

HEAD = "name: shop\nsource: {conn_id: a}\ntarget: {conn_id: b}\n"


def mistakes(text):
    return list(Draft7Validator(json.loads(SHIPPED.read_text())).iter_errors(yaml.safe_load(text)))


def test_it_is_what_the_model_and_the_manual_give():
    assert SHIPPED.read_text() == generated(), "Run `python -m tests.pipeline.schema`."
    Draft7Validator.check_schema(json.loads(generated()))


def test_it_takes_every_pipeline_in_the_manual_and_among_the_examples():
    pages = "".join(page.read_text() for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")])
    blocks = re.findall(r"(?s)```yaml\n(.*?)```", pages)
    files = [each for each in blocks if re.search(r"(?m)^name:", each) and "target:" in each]
    files += [each.read_text() for each in ROOT.glob("dags/*.yaml")]
    assert len(files) > 3
    assert [mistakes(each) for each in files] == [[]] * len(files)


@pytest.mark.parametrize(
    "entry",
    [
        "[{name: t, mdoe: history}]",
        "[{name: t, mask: {email: scramble}}]",
        "[{name: t, match: t}]",
        "[{match: t, compare_every: daily}]",
        "[{name: t, synced_at: sometimes}]",
    ],
)
def test_it_marks_a_mistake(entry):
    assert mistakes(f"{HEAD}tables: {entry}")
    assert not mistakes(f"{HEAD}tables: [t, {{match: t, except: u, compare_every: 1h30m}}]")


@pytest.mark.parametrize(
    ("model", "key", "beginning"),
    [
        (None, "name", "The pipeline's name"),
        ("Table", "name", "The source table"),
        ("TableOptions", "where", "Copy only the rows"),
        ("TableOptions", "deletes", "`flag` keeps"),
        ("SourceSettings", "schema", "Where the tables are"),
    ],
)
def test_a_key_that_the_manual_names_twice_gets_its_own_hint(model, key, beginning):
    schema = json.loads(SHIPPED.read_text())
    properties = (schema["definitions"][model] if model else schema)["properties"]
    assert properties[key]["description"].startswith(beginning)
