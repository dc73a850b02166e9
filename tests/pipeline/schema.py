"""`python -m tests.pipeline.schema` writes the JSON Schema again, with the manual's words."""

import json
import re
from pathlib import Path

from airflow_provider_repl.pipeline.json_schema import SHIPPED, json_schema

ROOT = Path(__file__).parents[2]


def descriptions():
    """Each row of the manual's tables of keys, under its section and its own name."""
    found, section = {}, "pipeline"
    for line in (ROOT / "docs" / "pipeline.md").read_text().splitlines():
        if heading := re.fullmatch(r"#+ `?(\w+)`?", line):
            section = heading[1].lower()
        elif row := re.fullmatch(r"\| (`.+?`) \|(?:.*\|)? (.+) \|", line):
            meaning = re.sub(r"\[(.+?)\]\(.+?\)", r"\1", row[2])
            for key in re.findall(r"`(.+?)`", row[1]):
                found.setdefault(key if "." in key else f"{section}.{key}", meaning)
                found[key.rpartition(".")[2]] = meaning
    return found


def generated():
    return json.dumps(json_schema(descriptions()), separators=(",", ":"), ensure_ascii=False) + "\n"


if __name__ == "__main__":
    SHIPPED.write_text(generated())
