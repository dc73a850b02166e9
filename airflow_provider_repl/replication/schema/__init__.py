"""Gives the target what an application needs beyond rows: constraints, defaults, indexes and more.

`plan_schema` compares the two catalogs and changes nothing. `add` carries its steps out, while
drains go on. Nothing is recorded: the target's catalog says what is done, so a run can be repeated.
"""

from airflow_provider_repl.replication.schema.adding import add
from airflow_provider_repl.replication.schema.comparison import plan_schema
from airflow_provider_repl.replication.schema.plan import Leftover, SchemaPlan, Step

__all__ = ["Leftover", "SchemaPlan", "Step", "add", "plan_schema"]
