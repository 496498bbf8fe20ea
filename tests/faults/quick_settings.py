"""For the short round, which cannot wait out the real leases."""

from cocreate.settings import *  # noqa: F403
from cocreate.settings import CELERY_BEAT_SCHEDULE

RUN_LEASE_SECONDS = JOB_LEASE_SECONDS = 5
JOB_RETRY_SECONDS = [0, 1]
MODEL_RETRY_SECONDS = [0.1]
CELERY_BEAT_SCHEDULE["runs"]["schedule"] = 1
