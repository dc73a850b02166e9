"""A managed Airflow pins its packages, and refuses one that asks for newer ones."""

from configparser import ConfigParser
from pathlib import Path

from packaging.requirements import Requirement

# The older of the pins in Amazon MWAA's constraints for Airflow 3.2.1 and 3.3.1.
PINS = {
    "apache-airflow": "3.2.1",
    "apache-airflow-providers-mysql": "6.5.2",
    "apache-airflow-providers-oracle": "4.5.3",
    "apache-airflow-providers-postgres": "6.6.3",
    "croniter": "6.2.2",
    "fastapi": "0.136.0",
    "httpx": "0.28.1",
    "jinja2": "3.1.6",
    "psutil": "7.2.2",
    "psycopg": "3.3.4",
    "pydantic": "2.13.1",
    "pyyaml": "6.0.3",
    "rich": "13.9.4",
    "sqlalchemy": "2.0.49",
    # Not required today, but the likeliest to be.
    "oracledb": "3.4.2",
    "pyarrow": "23.0.1",
    "sqlglot": "30.15.0",
}


def test_our_floors_admit_the_pins_of_amazon_mwaa():
    setup = ConfigParser()
    setup.read(Path(__file__).parents[2] / "setup.cfg")
    lists = [setup["options"]["install_requires"], *setup["options.extras_require"].values()]
    ours = [Requirement(line) for each in lists for line in each.strip().splitlines()]
    pinned = [(each, PINS[each.name.lower()]) for each in ours if each.name.lower() in PINS]
    assert pinned
    assert [str(each) for each, pin in pinned if pin not in each.specifier] == []
