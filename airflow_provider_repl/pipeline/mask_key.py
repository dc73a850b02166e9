"""The secret under which columns are hashed, and what may be stored of it."""

from dataclasses import dataclass, field
from functools import lru_cache
from hashlib import pbkdf2_hmac

from pydantic import SecretStr

_WITHHELD = "withheld:"


@dataclass(frozen=True)
class MaskKey:
    """A pipeline that Airflow has stored has only the `check`, so it can judge but not hash."""

    check: str
    """Tells one key from another. It is stored, so the way to it must never change."""
    secret: bytes | None = field(default=None, repr=False)

    @property
    def withheld(self) -> str:
        """What stands for the key in a pipeline's JSON."""
        return _WITHHELD + self.check


@lru_cache
def read_mask_key(written: SecretStr) -> MaskKey:
    text = written.get_secret_value().strip()
    if text.startswith(_WITHHELD):
        return MaskKey(text.removeprefix(_WITHHELD))
    secret = text.encode(errors="surrogateescape")
    return MaskKey(pbkdf2_hmac("sha256", secret, b"airflow-repl", 20_000, 4).hex(), secret)
