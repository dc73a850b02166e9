"""What `schema` would add to the target, and what it leaves to a person."""

from dataclasses import dataclass, field
from textwrap import indent

from airflow_provider_repl.databases.schema import Manner, Statement
from airflow_provider_repl.model.schema import SchemaObject


@dataclass(frozen=True)
class Step:
    """One object that the target lacks, and the statements that give it that."""

    wanted: SchemaObject
    statements: list[Statement]

    @property
    def title(self) -> str:
        return self.wanted.title


@dataclass(frozen=True)
class Leftover:
    """Something that is left to a person."""

    title: str
    why: str
    text: str = ""
    """Its definition."""

    def __str__(self) -> str:
        why = self.why if self.why.endswith((".", ";")) else f"{self.why}."
        lines = self.text.strip().splitlines()
        return "\n".join([f"{self.title}: {why}", *(f"    {line}".rstrip() for line in lines)])


@dataclass
class SchemaPlan:
    """The target has all of the source's schema if there are neither steps nor leftovers."""

    steps: list[Step] = field(default_factory=list)
    leftovers: list[Leftover] = field(default_factory=list)
    preamble: list[str] = field(default_factory=list)

    def script(self) -> str:
        """Spell the steps for a person to run, and the leftovers as comments."""
        parts = []
        if self.steps:
            parts.append(_comment("Run each statement by itself, not in one transaction."))
            parts[0] += "".join(f"\n{setting};" for setting in self.preamble)
        parts += ["\n".join([_comment(s.title), *map(_spelled, s.statements)]) for s in self.steps]
        parts += [_comment(f"Left to you: {leftover}") for leftover in self.leftovers]
        return "\n\n".join(parts or [_comment("The target has all of the source's schema.")]) + "\n"


def _spelled(statement: Statement) -> str:
    proof = "-- Go on only if this finds no row:\n" if statement.manner is Manner.PROOF else ""
    return f"{proof}{statement.sql};"


def _comment(text: str) -> str:
    return indent(text, "-- ", lambda _: True)
