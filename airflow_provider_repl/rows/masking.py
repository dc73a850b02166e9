"""Hashes values so that equal ones come out alike, whichever table or database has them."""

import hmac
from collections.abc import Callable
from contextlib import suppress

from airflow_provider_repl.errors import PermanentError
from airflow_provider_repl.model.types import Kind, Type
from airflow_provider_repl.pipeline.mask_key import MaskKey
from airflow_provider_repl.rows.comparison import normalizer
from airflow_provider_repl.rows.conversion import converter


def hasher(key: MaskKey | None, type_: Type) -> Callable[[str], str]:
    """Return what hashes the values of a type. It never fails, so no error can quote one."""
    if not (key and key.secret):
        raise PermanentError(
            "This pipeline was read back from JSON, which withholds its mask_key. "
            "Load it from its file."
        )
    secret, spell = key.secret, _speller(type_)
    return lambda v: hmac.digest(secret, spell(v).encode(errors="surrogateescape"), "sha256").hex()


def _speller(type_: Type) -> Callable[[str], str]:
    """Users' hashes depend on these spellings, so none may ever change. docs/masks.md has them."""
    if type_.kind is Kind.BOOLEAN:
        return lambda value: {"t": "1", "f": "0"}.get(value, value)
    if type_.kind is Kind.JSON:
        return str
    normalize = normalizer(type_.amount or type_) or str
    if type_.kind is Kind.TIMESTAMP:  # as Oracle has no type for a day alone
        return lambda value: normalize(value).removesuffix(" 00:00:00")
    to_amount = type_.amount and converter(type_, type_.amount)

    def spell(value: str) -> str:
        with suppress(ArithmeticError, ValueError):  # a history's image may be of an older type
            return normalize((to_amount(value) or "") if to_amount else value)
        return value

    return spell
