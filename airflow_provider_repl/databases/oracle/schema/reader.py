"""Reads an Oracle schema's definitions."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, cast

from airflow_provider_repl.databases.oracle.catalog import TABLES
from airflow_provider_repl.databases.oracle.schema import queries
from airflow_provider_repl.databases.oracle.session import OracleSession
from airflow_provider_repl.databases.schema import SchemaReader
from airflow_provider_repl.databases.sql.database import SqlDatabase
from airflow_provider_repl.model.catalog import Name
from airflow_provider_repl.model.schema import (
    Check,
    Comment,
    Counter,
    Default,
    Identity,
    IndexObject,
    NotNull,
    Nulls,
    Other,
    Part,
    PrimaryKey,
    Reference,
    SchemaObject,
    SequenceObject,
    Timing,
    Unique,
)

_CODE = "it is code, which ora2pg can convert for PostgreSQL"
_TREES = ("NORMAL", "NORMAL/REV", "BITMAP")  # they find the same rows


class OracleSchemaReader(SchemaReader):
    """Asks each of the ALL_ views once for a whole schema."""

    def __init__(self, database: SqlDatabase) -> None:
        self.session = cast(OracleSession, database.session)

    def _ask(self, query: str, schema: str) -> Sequence[Any]:
        return self.session.rows(query, {"owner": schema})

    def of_tables(self, schema: str, tables: Collection[str]) -> Iterator[SchemaObject]:
        wanted, columns = set(tables), list(self._of_columns(schema))
        required = {(each.owner, each.name) for each in columns if isinstance(each, NotNull)}
        rows = self._ask(queries.CONSTRAINTS, schema)
        # A NOT NULL is listed as a CHECK too. The column shows it only if it is always true.
        implied = {(table.name, f'"{column}" IS NOT NULL') for table, column in required}
        rows = [row for row in rows if (row.table_name, row.search_condition) not in implied]
        rows = [row for row in rows if row.table_name in wanted]
        owners = {schema, *(row.r_owner for row in rows if row.r_owner)}
        keys = {name: key for owner in owners for name, key in self._constrained(owner).items()}
        constraints = [_constraint(schema, row, keys) for row in rows]
        enforcing = {
            (row.index_name, each.columns)
            for row, each in zip(rows, constraints, strict=True)
            if isinstance(each, Unique)
        }
        indexes = [
            each
            for each in self._indexes(schema)
            if (each.name, getattr(each, "columns", None)) not in enforcing
        ]
        everything = [*columns, *constraints, *indexes, *self._about_tables(schema)]
        return (each for each in everything if each.owner.name in wanted)

    def _of_columns(self, schema: str) -> Iterator[SchemaObject]:
        identities = {row[:2]: row for row in self._ask(queries.IDENTITIES, schema)}
        for row in self._ask(queries.COLUMNS, schema):
            table, name = Name(schema, row.table_name), row.column_name
            text = (row.data_default or "").strip()
            if row.nullable == "N":
                yield NotNull(owner=table, name=name)
            if row[:2] in identities:
                yield _identity(table, identities[row[:2]])
            elif row.virtual_column == "YES" and row.data_type != "XMLTYPE":
                why = "the target's is an ordinary column, which holds the source's values"
                yield Other(owner=table, name=name, what="computed column", text=text, why=why)
            elif text and text.upper() != "NULL":  # which is how a default is taken away
                yield Default(owner=table, name=name, expression=text, text=text)
            if row.default_on_null == "YES":
                why = "the target uses a default only if the column is left out. Add a trigger"
                yield Other(owner=table, name=name, what="ON NULL of column", text=text, why=why)

    def _constrained(self, schema: str) -> dict[Name, tuple[Name, tuple[str, ...]]]:
        """Return each constraint's table and columns."""
        keys: dict[Name, tuple[Name, tuple[str, ...]]] = {}
        for constraint, table, column in self._ask(queries.CONSTRAINED, schema):
            _, before = keys.get(Name(schema, constraint), (None, ()))
            keys[Name(schema, constraint)] = Name(schema, table), (*before, column)
        return keys

    def _indexes(self, schema: str) -> Iterator[SchemaObject]:
        computed = {row[:3]: row[3] for row in self._ask(queries.INDEX_EXPRESSIONS, schema)}
        parts = defaultdict(list)
        for row in self._ask(queries.INDEXED, schema):
            # A descending column is listed as an expression.
            sql = computed.get(row[:3]) or f'"{row.column_name}"'
            bare, descending = re.fullmatch(r'"([^"]+)"', sql), row.descend == "DESC"
            parts[row[:2]].append(Part(bare[1] if bare else "", "" if bare else sql, descending))
        for row in self._ask(queries.INDEXES, schema):
            own, unique = tuple(parts[row[1:3]]), row.uniqueness == "UNIQUE"
            kind = row.index_type.removeprefix("FUNCTION-BASED ")
            listed = ", ".join((p.column or p.expression) + " DESC" * p.descending for p in own)
            common: dict[str, Any] = {"owner": Name(schema, row.table_name), "name": row.index_name}
            common["text"] = f"{'UNIQUE ' * unique}{kind} ({listed})"
            if kind not in _TREES:
                yield Other(**common, what="index", why="its kind is Oracle's own")
                continue
            nulls, valid = Nulls.ALL if unique else Nulls.ANY, row.status != "UNUSABLE"
            yield IndexObject(**common, parts=own, unique=unique, nulls=nulls, valid=valid)

    def _about_tables(self, schema: str) -> Iterator[SchemaObject]:
        def other(table: str, what: str, name: str, why: str, text: str = "") -> Other:
            return Other(owner=Name(schema, table), name=name, what=what, why=why, text=text)

        for table, on, name, words in self._ask(queries.COMMENTS, schema):
            yield Comment(owner=Name(schema, table), name=name, on=on, words=words, text=words)
        for table, name, heading, when, body in self._ask(queries.TRIGGERS, schema):
            text = "\n".join(filter(None, [heading, when and f"WHEN ({when})", body]))
            yield other(table, "trigger", name, f"{_CODE}. Add it after the cutover", text)
        for table, name in self._ask(queries.POLICIES, schema):
            yield other(table, "policy", name, _CODE)
        for table, partitioned in self._ask(TABLES, schema):
            if partitioned == "YES":
                yield other(table, "partitioning of", table, "ora2pg can convert it")
        yield from self._grants(schema, "grants on")

    def _grants(self, schema: str, what: str) -> Iterator[Other]:
        """On every object of the schema."""
        rights: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        binds = {"owner": schema, "account": self.session.catalog.user}
        for name, privilege, grantee in self.session.rows(queries.GRANTS, binds):
            rights[name][grantee].append(privilege)
        for name, given in rights.items():
            text = "; ".join(f"{', '.join(each)} to {grantee}" for grantee, each in given.items())
            why = "the target's server has its own accounts"
            yield Other(owner=Name(schema, name), name=name, what=what, why=why, text=text)

    def sequences(self, schema: str) -> Iterator[SchemaObject]:
        of_identities = {row.sequence_name for row in self._ask(queries.IDENTITIES, schema)}
        for name, step, low, high, cycles, upcoming in self._ask(queries.SEQUENCES, schema):
            if name not in of_identities and not name.startswith("ISEQ$$_"):
                # Oracle does not keep where it started. One that has run out stands past its end.
                start = min(max(int(upcoming), int(low)), int(high))
                counter = Counter(int(step), int(low), int(high), cycles == "Y", start)
                owner = Name(schema, name)
                yield SequenceObject(owner=owner, name=name, counter=counter, text=str(counter))

    def rest(self, schema: str) -> Iterator[SchemaObject]:
        catalog = self.session.catalog
        texts = {(kind.lower(), name): "" for kind, name in self._ask(queries.OBJECTS, schema)}
        for kind, query in queries.DEFINITIONS.items():
            texts |= {(kind, name): text or "" for name, text in self._ask(query, schema)}
        for kind, name, line in self._ask(queries.CODE, schema):
            texts[kind.lower(), name] = texts.get((kind.lower(), name), "") + (line or "")
        tables = catalog.tables(schema)
        on_tables = {row[1] for row in self._ask(queries.TRIGGERS, schema) if row[0] in tables}
        for (kind, name), text in sorted(texts.items()):
            if kind != "trigger" or name not in on_tables:
                yield Other(owner=Name(schema, name), name=name, what=kind, text=text, why=_CODE)
        sequences = {each.name for each in self.sequences(schema)}
        yield from (g for g in self._grants(schema, "grants on sequence") if g.name in sequences)
        for name in tables:
            why = "it is not in the pipeline"
            yield Other(owner=Name(schema, name), name=name, what="table", why=why)
        if schema != catalog.user:
            why = (
                f"{catalog.user} sees only the sequences, views, triggers and code that it has "
                f"rights on. To list them all, connect as {schema}"
            )
            yield Other(owner=Name(schema, "*"), name="*", what="hidden objects in", why=why)


def _identity(table: Name, row: Any) -> Identity:
    options = dict(re.findall(r"(\w[\w ]*): *([^,]+)", row.identity_options))
    step, low, high, start = (
        int(options[name]) for name in ("INCREMENT BY", "MIN_VALUE", "MAX_VALUE", "START WITH")
    )
    counter = Counter(step, low, high, options["CYCLE_FLAG"] == "Y", start)
    return Identity(
        owner=table,
        name=row.column_name,
        always=row.generation_type == "ALWAYS",
        counter=counter,
        sequence=row.sequence_name,
        text=f"GENERATED {row.generation_type} AS IDENTITY ({counter})",
    )


def _constraint(
    schema: str, row: Any, keys: Mapping[Name, tuple[Name, tuple[str, ...]]]
) -> SchemaObject:
    _, columns = keys.get(Name(schema, row.constraint_name), (None, ()))
    parent, referred = keys.get(Name(row.r_owner, row.r_constraint_name), (None, ()))
    listed, kind = ", ".join(columns), row.constraint_type
    common: dict[str, Any] = {
        "owner": Name(schema, row.table_name),
        "name": row.constraint_name,
        "anonymous": row.naming == "GENERATED NAME",
        "text": {
            "P": f"PRIMARY KEY ({listed})",
            "U": f"UNIQUE ({listed})",
            "C": f"CHECK ({row.search_condition})",
            "R": f"FOREIGN KEY ({listed}) REFERENCES {parent} ON DELETE {row.delete_rule}",
        }[kind],
    }
    if row.status != "ENABLED":
        return Other(**common, what="constraint", why="it is disabled on the source")
    common["valid"] = row.validated == "VALIDATED"
    common["timing"] = Timing.of(row.deferral == "DEFERRABLE", row.timing == "DEFERRED")
    if kind == "C":
        return Check(**common, condition=row.search_condition)
    if kind != "R":
        parts = tuple(map(Part, columns))
        return (PrimaryKey if kind == "P" else Unique)(**common, parts=parts, nulls=Nulls.ALL)
    return Reference(
        **common,
        columns=columns,
        parent=parent or Name(row.r_owner, f"(the table of {row.r_constraint_name})"),
        parent_columns=referred,
        on_delete=row.delete_rule,
    )
