"""`python -m tests.pipeline.schema` writes the JSON Schema again, with the manual's words."""

import json
import re
from pathlib import Path

from airflow_provider_repl.pipeline.json_schema import SHIPPED, json_schema

ROOT = Path(__file__).parents[2]
SECTIONS = {"options": ["pipeline"], "source and target": ["source", "target"]}
"""Those that are not named as their heading is."""


def descriptions():
    """Each row of the manual's tables of keys, under its section and its own name."""
    found, sections = {}, []
    for line in (ROOT / "docs" / "pipeline.md").read_text().splitlines():
        if heading := re.fullmatch(r"#+ (.+)", line.lower()):
            sections = SECTIONS.get(heading[1], [heading[1]])
        elif row := re.fullmatch(r"\| (`.+?`) \|.*\| (.+) \|", line):  # key, default and meaning
            meaning = re.sub(r"\[(.+?)\]\(.+?\)", r"\1", row[2])
            for key in re.findall(r"`(.+?)`", row[1]):
                found |= dict.fromkeys([key, *(f"{each}.{key}" for each in sections)], meaning)
    return found


def generated():
    return json.dumps(json_schema(descriptions()), separators=(",", ":"), ensure_ascii=False) + "\n"


if __name__ == "__main__":
    SHIPPED.write_text(generated())
