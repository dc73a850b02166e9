"""Our messages give a cause and then a remedy, and `check` and `status` show the two apart."""

import pytest

from airflow_provider_repl.errors import PermanentError, cause_and_remedy


@pytest.mark.parametrize(
    ("message", "parts"),
    [
        ("It is full. Free some space. Then wait.", ("It is full", "Free some space. Then wait.")),
        ("public.orders is missing.", ("public.orders is missing", "")),
        ("Use DROP ... CASCADE. Ask a DBA.", ("Use DROP ... CASCADE", "Ask a DBA.")),
    ],
)
def test_the_cause_is_the_first_sentence(message, parts):
    assert cause_and_remedy(PermanentError(message)) == parts
