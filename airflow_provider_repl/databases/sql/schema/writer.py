"""Adds to a schema in standard SQL. A dialect says what it lacks, and overrides spellings."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from types import MappingProxyType
from typing import ClassVar

from airflow_provider_repl.databases.schema import Manner, SchemaWriter, Statement
from airflow_provider_repl.databases.sql.schema.likeness import canonical
from airflow_provider_repl.databases.sql.target import SqlTarget
from airflow_provider_repl.errors import BadRow
from airflow_provider_repl.model.catalog import Column, Name, Relation
from airflow_provider_repl.model.schema import (
    Check,
    Comment,
    Default,
    Identity,
    IndexObject,
    NotCarried,
    NotNull,
    Other,
    Ownership,
    Part,
    PrimaryKey,
    Reference,
    SchemaObject,
    SequenceObject,
    Unique,
)
from airflow_provider_repl.model.terms import Term
from airflow_provider_repl.model.types import Kind

LOGIC = MappingProxyType(
    {
        **{op: f"({{0}} {op.upper()} {{1}})" for op in ("=", "<>", "<", "<=", ">", ">=")},
        "and": "({0} AND {1})",
        "or": "({0} OR {1})",
        "not": "(NOT {0})",
        "in": "({0} IN ({rest}))",
        "between": "({0} BETWEEN {1} AND {2})",
        "is null": "({0} IS NULL)",
        "coalesce": "COALESCE({0}, {rest})",
        "if": "CASE WHEN {0} THEN {1} ELSE {2} END",
        "null": "NULL",
    }
)
"""What every target spells alike."""
FUNCTIONS = MappingProxyType(
    {
        **{op: f"({{0}} {op} {{1}})" for op in "+-*"},
        **{op: f"{op.upper()}({{0}})" for op in ("abs", "upper", "lower", "length", "trunc")},
        "negative": "(-{0})",
        "mod": "MOD({0}, {1})",
        "round": "ROUND({0}, {1})",
        "like": "({0} LIKE {1})",
    }
)
"""What most do."""

LEAST, GREATEST = -(2**63), 2**63 - 1


class SqlSchemaWriter(SchemaWriter):
    """By itself it does what the least able target can."""

    dialect: ClassVar[str | None] = None
    """As sqlglot names it."""
    spelling: ClassVar[Mapping[str, str]] = LOGIC
    """By a term's `op`. Besides the operands, a template may use `rest` and `value`."""
    actions: ClassVar[tuple[str, ...]] = ("NO ACTION", "CASCADE", "SET NULL")
    """What a foreign key can do on a delete."""
    acts_on_update: ClassVar[bool] = False
    indexes_expressions: ClassVar[bool] = False
    compares_lobs: ClassVar[bool] = False

    def __init__(self, target: SqlTarget) -> None:
        self.target, self.session, self.quote = target, target.session, target.session.quote
        self._relations: dict[Name, Relation] = {}

    # Expressions

    def spell(self, term: Term) -> str:
        args = [self.spell(arg) for arg in term.args]
        match term:
            case Term("verbatim"):
                return "".join(args).strip()
            case Term("sql"):
                return term.value
            case Term("constant"):
                return self._constant(term)
            case Term(column=Column(name)):
                return self.quote(name)
            case Term(sequence=Name() as sequence):
                return self._next(sequence)
        if term.op != "is null":
            self._refuse_lobs(arg.column for arg in term.args if arg.column)
        if term.op not in self.spelling:
            raise NotCarried(f"the target has nothing here that is known to match `{term.op}`")
        template = self.spelling[term.op]
        return template.format(*args, rest=", ".join(args[1:]), value=self._text(term.value))

    def _refuse_lobs(self, columns: Iterable[Column]) -> None:
        for column in columns:
            if column.type.large and not self.compares_lobs:
                raise NotCarried(
                    f"the target cannot compare {column.name}, a {column.type.sql}. "
                    "Choose a shorter type under `types`"
                )

    def _constant(self, term: Term) -> str:
        if term.kind is Kind.BOOLEAN:
            return "1" if term.value == "t" else "0"
        if term.kind in (Kind.DECIMAL, Kind.FLOAT):
            return term.value
        if term.kind is Kind.BINARY:
            raise NotCarried("the target spells bytes in another way")
        return self._text(term.value)

    def _text(self, value: str) -> str:
        return "'" + value.replace("'", "''") + "'"

    def _next(self, sequence: Name) -> str:
        raise NotCarried("a default cannot draw on a sequence on this target")

    # What the target can have

    def adapt(self, wanted: SchemaObject) -> list[SchemaObject]:
        if getattr(wanted, "timing", None) and not self.target.defers_constraints:
            raise NotCarried("the target cannot defer a constraint")
        match wanted:
            case Identity():
                return self._adapt_identity(wanted)
            case IndexObject():
                return self._adapt_index(wanted)
            case Reference():
                return [self._adapt_reference(wanted)]
            case Check():
                return [replace(wanted, inherited=True)]
            case Ownership():
                return []
            case Comment() if wanted.on not in ("table", "column"):
                raise NotCarried("only comments on tables and columns are carried to this target")
        return [wanted]

    def _adapt_identity(self, wanted: Identity) -> list[SchemaObject]:
        """Let a sequence and a default stand in."""
        table, name = wanted.owner, Name(wanted.owner.schema, wanted.sequence)
        return [
            *self.adapt(SequenceObject(owner=name, name=name.name, counter=wanted.counter)),
            *self.adapt(Ownership(owner=table, name=wanted.name, sequence=name)),
            Default(owner=table, name=wanted.name, expression=self._next(name)),
            *self._not_always(wanted),
        ]

    def _not_always(self, wanted: Identity, remedy: str = "") -> list[SchemaObject]:
        why = f"the target's column numbers its rows, but also takes a given value{remedy}"
        lost = Other(owner=wanted.owner, name=wanted.name, what="GENERATED ALWAYS", why=why)
        return [lost] if wanted.always else []

    def _adapt_index(self, wanted: IndexObject) -> list[SchemaObject]:
        if wanted.predicate:
            raise NotCarried("the target has no partial indexes")
        if wanted.columns is None and not self.indexes_expressions:
            raise NotCarried("only indexes over whole columns are carried to this target")
        self._refuse_lobs(self._column(wanted.owner, p.column) for p in wanted.parts if p.column)
        return [wanted]

    def _adapt_reference(self, wanted: Reference) -> Reference:
        self._refuse_lobs(self._column(wanted.owner, name) for name in wanted.columns)
        # RESTRICT differs from NO ACTION only in never being deferred.
        on_delete, on_update = (
            "NO ACTION" if action == "RESTRICT" and not wanted.timing else action
            for action in (wanted.on_delete, wanted.on_update)
        )
        if on_delete not in self.actions or wanted.cleared:
            raise NotCarried(f"the target has no such ON DELETE {on_delete}")
        if on_update not in (self.actions if self.acts_on_update else ["NO ACTION"]):
            raise NotCarried(f"the target has no ON UPDATE {on_update}")
        if wanted.match_full and len(wanted.columns) > 1:
            raise NotCarried("the target has no MATCH FULL")
        return replace(wanted, on_delete=on_delete, on_update=on_update, match_full=False)

    def is_same(self, wanted: SchemaObject, found: SchemaObject) -> bool:
        found = replace(found, name=wanted.name)
        if wanted == found:
            return True
        if wanted.mapped(str, lambda _: "") != found.mapped(str, lambda _: ""):
            return False
        normal = partial(self._normal, wanted)
        return wanted.mapped(str, normal) == found.mapped(str, normal)

    def _normal(self, within: SchemaObject, sql: str) -> str:
        """Spell an expression so that those which say the same are equal, as far as possible."""
        return canonical(sql, self.dialect)

    # Statements

    def addition(self, wanted: SchemaObject, begun: SchemaObject | None) -> list[Statement]:
        match wanted:
            case SequenceObject():
                return [Statement(self._create_sequence(wanted), Manner.ONLINE)]
            case NotNull():
                return self._add_not_null(wanted)
            case Default():
                return [self._add_default(wanted)]
            case Identity():
                return [self._add_identity(wanted)]
            case IndexObject():
                return self._add_index(wanted, begun)
            case Check() | Reference():
                return self._add_constraint(wanted, begun)
            case Comment():
                return [self._add_comment(wanted)]
        raise NotImplementedError(wanted.title)

    def _create_sequence(self, wanted: SequenceObject) -> str:
        return f"CREATE SEQUENCE {self.quote(wanted.owner)} {wanted.counter}"

    def _add_not_null(self, wanted: NotNull) -> list[Statement]:
        actions = (f"ALTER COLUMN {self.quote(name)} SET NOT NULL" for name in wanted.columns)
        return [self._alter(wanted, action) for action in actions]

    def _add_default(self, wanted: Default) -> Statement:
        column = self.quote(wanted.name)
        return self._alter(wanted, f"ALTER COLUMN {column} SET DEFAULT {wanted.expression}")

    def _add_identity(self, wanted: Identity) -> Statement:
        raise NotImplementedError(wanted.title)

    def _add_index(self, wanted: IndexObject, begun: SchemaObject | None) -> list[Statement]:
        if isinstance(wanted, Unique):
            return [self._add(wanted, f"UNIQUE ({self._parts(wanted)}){wanted.timing}")]
        return [Statement(self._create_index(wanted))]

    def _create_index(self, wanted: IndexObject) -> str:
        return (
            f"CREATE {'UNIQUE ' if wanted.unique else ''}INDEX {self._beside(wanted)}"
            f" ON {self.quote(wanted.owner)} ({self._parts(wanted)})"
        )

    def _parts(self, index: IndexObject) -> str:
        return ", ".join(map(self._part, index.parts))

    def _part(self, part: Part) -> str:
        indexed = self.quote(part.column) if part.column else f"({part.expression})"
        return f"{indexed}{part.options}{' DESC' if part.descending else ''}"

    def _add_constraint(
        self, wanted: Check | Reference, begun: SchemaObject | None
    ) -> list[Statement]:
        return [self._add(wanted, self._rule(wanted))]

    def _rule(self, wanted: Check | Reference) -> str:
        if isinstance(wanted, Check):
            inheritance = "" if wanted.inherited else " NO INHERIT"
            return f"CHECK ({wanted.condition}){inheritance}{wanted.timing}"
        cleared = f" ({self._listed(wanted.cleared)})" if wanted.cleared else ""
        actions = {"UPDATE": wanted.on_update, "DELETE": wanted.on_delete + cleared}
        return (
            f"FOREIGN KEY ({self._listed(wanted.columns)})"
            f" REFERENCES {self.quote(wanted.parent)} ({self._listed(wanted.parent_columns)})"
            + (" MATCH FULL" if wanted.match_full else "")
            + "".join(f" ON {on} {does}" for on, does in actions.items() if does != "NO ACTION")
            + wanted.timing
        )

    def _add_comment(self, wanted: Comment) -> Statement:
        table, name = self.quote(wanted.owner), self.quote(wanted.name)
        subject = {
            "column": f"{table}.{name}",
            "constraint": f"{name} ON {table}",
            "index": self._beside(wanted),
        }.get(wanted.on, table)
        return Statement(f"COMMENT ON {wanted.on.upper()} {subject} IS {self._text(wanted.words)}")

    def renaming(self, found: IndexObject, name: str) -> list[Statement]:
        old, new = self.quote(found.name), self.quote(name)
        if isinstance(found, Unique):
            return [self._alter(found, f"RENAME CONSTRAINT {old} TO {new}")]
        return [Statement(f"ALTER INDEX {self._beside(found)} RENAME TO {new}")]

    def removal(self, found: SchemaObject) -> Statement | None:
        match found:
            case PrimaryKey():
                return None
            case Unique() | Check() | Reference():
                return self._alter(found, f"DROP CONSTRAINT {self.quote(found.name)}")
            case IndexObject():
                return self._drop_index(found)
            case NotNull():
                return self._drop_not_null(found)
        return None

    def _drop_index(self, found: IndexObject) -> Statement:
        return Statement(f"DROP INDEX {self._beside(found)}")

    def _drop_not_null(self, found: NotNull) -> Statement:
        return self._alter(found, f"ALTER COLUMN {self.quote(found.name)} DROP NOT NULL")

    def is_violated(self, wanted: Check | Reference) -> bool:
        return bool(self.session.rows(self._violations(wanted)))

    def _violations(self, wanted: Check | Reference) -> str:
        if isinstance(wanted, Check):
            broken = f"NOT ({wanted.condition})"
        else:
            ours = [f"c.{self.quote(name)}" for name in wanted.columns]
            theirs = [f"p.{self.quote(name)}" for name in wanted.parent_columns]
            bound = (" OR " if wanted.match_full else " AND ").join(
                f"{c} IS NOT NULL" for c in ours
            )
            same = " AND ".join(map("{} = {}".format, ours, theirs))
            parents = f"SELECT 1 FROM {self.quote(wanted.parent)} p WHERE {same}"
            broken = f"({bound}) AND NOT EXISTS ({parents})"
        one = self.session.syntax.one_row()
        return f"SELECT 1 FROM {self.quote(wanted.owner)} c WHERE {broken} {one}"

    def run(self, statement: Statement) -> None:
        if statement.manner is not Manner.PROOF:
            self.session.execute(statement.sql)
        elif self.session.rows(statement.sql):
            raise BadRow("some of its rows break it")

    # Names

    def _column(self, table: Name, name: str) -> Column:
        return next(column for column in self._relation(table).columns if column.name == name)

    def _relation(self, table: Name) -> Relation:
        if table not in self._relations:
            self._relations[table] = self.session.catalog.require(table)
        return self._relations[table]

    def _beside(self, of_table: SchemaObject) -> str:
        """Quote the name of an object that lies in its table's schema."""
        return self.quote(Name(of_table.owner.schema, of_table.name))

    def _listed(self, columns: Iterable[str]) -> str:
        return ", ".join(map(self.quote, columns))

    def _add(self, wanted: SchemaObject, rule: str) -> Statement:
        return self._alter(wanted, f"ADD CONSTRAINT {self.quote(wanted.name)} {rule}")

    def _alter(
        self, of_table: SchemaObject, action: str, manner: Manner = Manner.EXCLUSIVE
    ) -> Statement:
        return Statement(f"ALTER TABLE {self.quote(of_table.owner)} {action}", manner)
