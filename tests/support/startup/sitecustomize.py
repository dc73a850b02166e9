"""Runs first in each Python that tests start. The collector took a third of Airflow's start."""

import gc

gc.set_threshold(50_000)
