"""The manual's pipelines load, its Python runs, and its command lines parse."""

import re
import runpy
import shlex
import textwrap
from contextlib import suppress
from itertools import takewhile
from pathlib import Path

import pytest
import yaml

from airflow_provider_repl.cli.arguments import parser
from airflow_provider_repl.pipeline import Pipeline, load_pipeline

ROOT = Path(__file__).parents[2]
FILES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = {page.name: page.read_text() for page in FILES}
FENCED = re.compile(r"(?ms)^ *```(\w*)\n(.*?)^ *```")
ENDS = {"name": "shop", "source": "{conn_id: erp}", "target": "{conn_id: warehouse}"}


def examples(*languages):
    return [
        (page, textwrap.dedent(text))
        for page, content in PAGES.items()
        for language, text in FENCED.findall(content)
        if language in languages
    ]


def completed(example):
    """An example may show only some sections, some tables, or some options of one table."""
    shown = yaml.safe_load(example)
    if isinstance(shown, list):
        return completed(f"tables:\n{example}")
    if not shown.keys() <= Pipeline.model_fields.keys():
        name = "" if "name" in shown else "  name: orders\n"
        return completed(f"-\n{name}{textwrap.indent(example, '  ')}")
    grouped = [table for group in shown.get("groups", {}).values() for table in group]
    rest = ENDS if "archive" in shown else ENDS | {"tables": grouped or ["orders"]}
    return example + "".join(f"{key}: {value}\n" for key, value in rest.items() if key not in shown)


def arguments(line):
    words = shlex.split(line, comments=True)
    return list(takewhile(lambda word: word[0] not in ">|&;", words))


def parses(words):
    with suppress(SystemExit):
        return bool(parser().parse_args(words))
    return words[-1] in ("--help", "--version")


@pytest.mark.parametrize(("page", "example"), examples("yaml"), ids=lambda text: text[:14])
def test_pipelines_load(page, example, tmp_path, monkeypatch):
    for variable in re.findall(r"\$\{(\w+)\}", example):
        monkeypatch.setenv(variable, "value")
    (tmp_path / page).write_text(completed(example))
    assert load_pipeline(tmp_path / page).name


def test_command_lines_parse():
    lines = [
        (page, line)
        for page, text in examples("sh", "bash", "shell", "console", "")
        for line in re.findall(r"(?m)^(?:\$ )?\S*airflow-repl (.*)", text.replace("\\\n", " "))
    ]
    assert lines
    assert [(page, line) for page, line in lines if not parses(arguments(line))] == []


def test_commands_named_in_prose_and_in_messages_exist():
    """These may leave out what is required."""
    code = {path: path.read_text() for path in ROOT.glob("airflow_provider_repl/**/*.py")}
    mentions = [
        (where, arguments(mention))
        for where, text in (PAGES | code).items()
        for mention in re.findall(r"`airflow-repl\s+([^`\"]+)`", FENCED.sub("", text))
    ]
    endings = ([], ["FILE"], ["--source", "a", "--target", "b"])
    assert mentions
    assert [each for each in mentions if not any(parses(each[1] + end) for end in endings)] == []


def test_every_command_and_option_is_described(capsys):
    def help_for(*command):
        with pytest.raises(SystemExit):
            parser().parse_args([*command, "--help"])
        return capsys.readouterr().out

    commands = re.findall(r"(?m)^    (\w+)\b", help_for())
    options = {option for each in commands for option in re.findall(r"--[\w-]+", help_for(each))}
    described = set(re.findall(r"[\w-]+", PAGES["command.md"]))
    assert len(commands) == 16
    assert {*commands, *options} - described <= {"--help"}


@pytest.mark.parametrize(("page", "example"), examples("python"), ids=lambda text: text[:14])
def test_python_runs(page, example, tmp_path, monkeypatch):
    """Beside the README's pipeline, and with the names that a fragment takes for granted."""
    from airflow.sdk import DAG, Asset

    from airflow_provider_repl import build_dags

    monkeypatch.chdir(tmp_path)
    (tmp_path / "shop.yaml").write_text(examples("yaml")[0][1])
    (tmp_path / "shop.py").write_text(example.replace("feed.yaml", "shop.yaml"))
    given = {"DAG": DAG, "Asset": Asset, "build_dags": build_dags, "notify": print, "Path": Path}
    made = runpy.run_path(str(tmp_path / "shop.py"), given)
    assert ("shop_replicate" in made) == ("globals()" in example)


def test_the_tests_that_the_guarantees_name_exist():
    named = re.findall(r"`(\w+/test_\w+\.py)(?:::(\w+))?`", PAGES["guarantees.md"])
    assert named
    for file, test in named:
        assert f"def {test}" in (ROOT / "tests" / file).read_text()


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", FENCED.sub("", page.read_text()))
    return {re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings}


def test_every_link_leads_somewhere():
    links = [
        (page, (page.parent / file) if file else page, anchor)
        for page in FILES
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text())
    ]
    assert links
    assert [
        (page.name, target.name, anchor)
        for page, target, anchor in links
        if not target.exists() or (anchor and anchor not in anchors(target))
    ] == []
