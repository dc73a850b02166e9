"""The kinds of value that options take, and the base of every part of a pipeline."""

import re
from datetime import timedelta
from typing import Annotated, TypeVar
from zoneinfo import ZoneInfo, available_timezones

from croniter import croniter
from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PlainSerializer

from airflow_provider_repl.pipeline.names import suggest

T = TypeVar("T")


class Model(BaseModel):
    """Immutable, refuses unknown keys, and dumps under the keys that the file uses."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        validate_by_name=True,
        serialize_by_alias=True,
        coerce_numbers_to_str=True,
        hide_input_in_errors=True,
    )


class Mistake(ValueError):
    """A refusal, with the path from the part being validated to the option at fault."""

    def __init__(self, message: str, *at: str | int) -> None:
        super().__init__(message)
        self.at = at


_UNITS = {
    "d": timedelta(days=1),
    "h": timedelta(hours=1),
    "m": timedelta(minutes=1),
    "s": timedelta(seconds=1),
    "ms": timedelta(milliseconds=1),
}
_AMOUNT = r"(\d{1,9}(?:\.\d{1,6})?) ?(ms|[dhms]) ?"
DURATION = f"(?:{_AMOUNT}){{1,5}}"
_LONGEST = timedelta(days=36500)
CONTINUOUS, ON_CHANGES = "@continuous", "@changes"
"""The schedules that wait for work, and not for a time."""
_CRON_PRESETS = ("@hourly", "@daily", "@weekly", "@monthly", "@quarterly", "@yearly")


def _is_duration(text: str) -> bool:
    # Letter case counts here: 1M is a month to many people, and must not pass for a minute.
    return re.fullmatch(DURATION, text) is not None


def _parse_duration(value: object) -> timedelta:
    if isinstance(value, timedelta):
        seconds = value.total_seconds()
    elif _is_duration(text := "0s" if value in (0, "0") else str(value).strip()):
        amounts = re.findall(_AMOUNT, text)
        seconds = sum(float(number) * _UNITS[unit].total_seconds() for number, unit in amounts)
    else:
        raise Mistake(
            f"{value!r} is not a duration. Write a number and a unit (ms, s, m, h or d), "
            "such as 30s, 1h30m or 7d."
        )
    if not 0 <= seconds <= _LONGEST.total_seconds():
        raise Mistake(f"A duration must lie between 0s and {_LONGEST.days}d.")
    return timedelta(milliseconds=round(seconds * 1000))


def _write_duration(duration: timedelta) -> str:
    parts = []
    for unit, size in _UNITS.items():
        number, duration = divmod(duration, size)
        parts.append(f"{number}{unit}" if number else "")
    return "".join(parts) or "0s"


def _not_zero(duration: timedelta) -> timedelta:
    if not duration:
        raise Mistake("This cannot be zero. Give a longer duration, or leave the option out.")
    return duration


def _parse_schedule(value: object) -> str | timedelta:
    text = " ".join(str(value).split())
    if isinstance(value, timedelta) or _is_duration(text):
        return _not_zero(_parse_duration(value))
    if text.startswith("@"):
        presets = (*_CRON_PRESETS, CONTINUOUS, ON_CHANGES)
        if text.lower() not in presets:
            raise Mistake(f"There is no schedule {text!r}. {suggest(text, presets)}")
        return text.lower()
    # Tools disagree on whether a sixth field comes first or last, so it is not guessed at.
    if len(text.split()) != 5 or not croniter.is_valid(text, strict=True):
        raise Mistake(
            f"{text!r} is not a schedule. Write five cron fields (minute, hour, day, month, "
            'weekday) such as "*/5 * * * 1-5", a duration such as 30s, "@changes" or '
            '"@continuous".'
        )
    return text


def _write_schedule(schedule: str | timedelta) -> str:
    return schedule if isinstance(schedule, str) else _write_duration(schedule)


def _known_zone(name: str) -> str:
    try:
        return ZoneInfo(name).key
    except (KeyError, ValueError, OSError):
        zones = {zone.casefold(): zone for zone in sorted(available_timezones())}
    if name.casefold() in zones:
        return zones[name.casefold()]
    raise Mistake(f"There is no time zone {name!r}. {suggest(name, zones.values())}")


def _text(value: str) -> str:
    if not value.strip():
        raise Mistake("This is empty. Give it a value, or leave it out.")
    if re.search("[\0\ud800-\udfff]", value):
        raise Mistake("This holds a NUL or a broken character, which no database takes. Retype it.")
    return value


def _listed(value: object) -> object:
    if isinstance(value, str) and "," in value:
        raise Mistake(f"Write a list in brackets: [{value}].")
    return [value] if isinstance(value, str) else value


def _whole(value: object) -> object:
    # pydantic would read 250.000, a quarter of a million in much of the world, as 250.
    if isinstance(value, str) and "." in value:
        raise Mistake("Expected a whole number, such as 50000 or 50_000.")
    return value


def _lower(value: object) -> object:
    return value.lower() if isinstance(value, str) else value


Text = Annotated[str, AfterValidator(_text)]
Whole = Annotated[int, BeforeValidator(_whole)]
Count = Annotated[Whole, Field(gt=0, lt=2**63)]
Choice = Annotated[T, BeforeValidator(_lower)]
Many = Annotated[tuple[T, ...], BeforeValidator(_listed)]
Duration = Annotated[
    timedelta, BeforeValidator(_parse_duration), PlainSerializer(_write_duration, when_used="json")
]
PositiveDuration = Annotated[Duration, AfterValidator(_not_zero)]
Schedule = Annotated[
    str | timedelta,
    BeforeValidator(_parse_schedule),
    PlainSerializer(_write_schedule, when_used="json"),
]
TimeZone = Annotated[str, AfterValidator(_known_zone)]
