"""As much of a SQLAlchemy dialect as the state tables need.

ibm_db_sa will not do: on z/OS it pastes the binds, unquoted, into any statement that has the
letters "round(" in it, and it does not claim to support SQLAlchemy 2.1.
"""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import ibm_db_dbi
from sqlalchemy.dialects import registry
from sqlalchemy.engine import default
from sqlalchemy.sql import compiler

URL = "db2+repl://"


class _Cursor:
    """Fetches row by row from the driver's buffer. Its `fetchmany` skips a row that fails."""

    def __init__(self, cursor: Any) -> None:
        self._cursor = cursor

    def __getattr__(self, name: str) -> Any:
        return getattr(self._cursor, name)

    def _rows(self) -> Iterator[Any]:
        while row := self._cursor.fetch_tuple():
            yield row

    def fetchmany(self, size: int) -> list[Any]:
        return list(islice(self._rows(), size))

    def fetchall(self) -> list[Any]:
        return list(self._rows())


class _Context(default.DefaultExecutionContext):
    """Runs one statement through ibm_db."""

    def create_default_cursor(self) -> Any:
        return _Cursor(super().create_default_cursor())


class _Names(compiler.IdentifierPreparer):
    """Quotes names for Db2."""

    def quote(self, ident: str, force: Any = None) -> str:
        """Quote every name, as each Db2 reserves other words."""
        return self.quote_identifier(ident if getattr(ident, "quote", None) else ident.upper())


class _Statements(compiler.SQLCompiler):
    """Compiles the state tables' queries for Db2."""

    def default_from(self) -> str:
        return " FROM SYSIBM.SYSDUMMY1"

    def visit_ne_binary(self, binary: Any, operator: Any, **options: Any) -> str:
        return " <> ".join(self.process(side, **options) for side in (binary.left, binary.right))

    def visit_empty_set_op_expr(self, type_: Any, expand_op: Any, **options: Any) -> str:
        return "SELECT '' FROM SYSIBM.SYSDUMMY1 WHERE 1 = 0"

    def visit_savepoint(self, savepoint_stmt: Any, **options: Any) -> str:
        return f"SAVEPOINT {self.preparer.quote(savepoint_stmt.ident)} ON ROLLBACK RETAIN CURSORS"


class _Definitions(compiler.DDLCompiler):
    """Compiles the state tables' DDL for Db2."""

    def post_create_table(self, table: Any) -> str:
        return f" {table.info['options']}"

    def visit_primary_key_constraint(self, constraint: Any, **options: Any) -> str:
        key = ", ".join(self.preparer.quote(column.name) for column in constraint)
        return f"PRIMARY KEY ({key}){constraint.table.info['enforced']}"


class _Types(compiler.GenericTypeCompiler):
    """Names the state tables' types for Db2."""

    def visit_text(self, type_: Any, **options: Any) -> str:
        # For each value that it binds, the driver clears a buffer of twice this size.
        return "CLOB(4M)"


class Db2Dialect(default.DefaultDialect):
    """As much of a SQLAlchemy dialect as the state tables need."""

    name = "db2"
    default_paramstyle = "qmark"
    max_identifier_length = 30
    supports_statement_cache = True
    supports_native_decimal = True
    postfetch_lastrowid = False
    requires_name_normalize = True

    execution_ctx_cls = _Context
    preparer = _Names
    statement_compiler = _Statements
    ddl_compiler = _Definitions
    type_compiler_cls = _Types

    @classmethod
    def import_dbapi(cls) -> Any:
        return ibm_db_dbi

    def do_executemany(
        self, cursor: Any, statement: str, parameters: Any, context: Any = None
    ) -> None:
        """In a batch, the driver raises for an UPDATE or DELETE that finds no row.

        It may also hide a batch's real error, so only the session's own bulk load uses one.
        """
        if statement.startswith("INSERT") and context.compiled is None:
            cursor.executemany(statement, parameters)
            return
        for row in parameters:
            cursor.execute(statement, row)

    def normalize_name(self, name: str) -> str:
        return name.lower()


registry.register("db2.repl", __name__, Db2Dialect.__name__)
