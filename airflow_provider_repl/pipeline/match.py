"""An entry that stands for every table whose name fits a pattern."""

from fnmatch import fnmatchcase
from typing import Any, Self

from pydantic import Field, model_validator

from airflow_provider_repl.pipeline.table import Table, TableOptions, refuse_what_has_no_meaning
from airflow_provider_repl.pipeline.values import Many, Mistake, Text

_PLACEHOLDER = "{table}"
_OWN_NAMES = ("target_table", "versions_view")


class MatchedTable(Table):
    """A table that no entry names, and that a pattern has found."""

    pattern: str

    __hash__ = Table.__hash__


class Match(TableOptions):
    """In a pattern, `*` is any text and `?` any character. Letter case does not count."""

    match: Text
    excepted: Many[Text] = Field(default=(), alias="except")

    def fits(self, name: str) -> bool:
        """Whether the entry says anything of this table, if only that it is left out."""
        return _fits(name, self.match)

    def takes(self, name: str) -> bool:
        return self.fits(name) and not any(_fits(name, each) for each in self.excepted)

    def table(self, name: str) -> MatchedTable:
        options: dict[str, Any] = {key: getattr(self, key) for key in TableOptions.model_fields}
        for key in filter(options.get, _OWN_NAMES):
            options[key] = options[key].replace(
                _PLACEHOLDER, name.lower() if name.isupper() else name
            )
        return MatchedTable.model_construct(name=name, pattern=self.match, **options)

    @model_validator(mode="after")
    def _suits_many_tables(self) -> Self:
        for key, patterns in (("match", [self.match]), ("except", self.excepted)):
            if any("." in each or "%" in each for each in patterns):
                raise Mistake(
                    'A pattern is a table\'s name with * for any text, such as "sales_*". '
                    "Give another schema under `schema`, and write ? for a dot or a percent sign.",
                    key,
                )
        for key in _OWN_NAMES:
            if _PLACEHOLDER not in (getattr(self, key) or _PLACEHOLDER):
                raise Mistake(f'Each table needs its own. Write it as "raw_{_PLACEHOLDER}".', key)
        refuse_what_has_no_meaning(self)
        return self


def _fits(name: str, pattern: str) -> bool:
    return fnmatchcase(name.casefold(), pattern.casefold())
