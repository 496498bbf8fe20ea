"""Asking a busy or failing server again."""

import math
import random
from collections.abc import Callable

from django.conf import settings
from django.utils.translation import gettext as _
from tenacity import AsyncRetrying, RetryCallState, stop_after_attempt

from cocreate.llm.errors import Fault, ModelError
from cocreate.llm.local import Progress

# A writer would rather hear of the limit than wait longer than this.
LONGEST_WAIT = 60


def attempts(*, started: Callable[[], bool], on_progress: Callable[[Progress], None]) -> AsyncRetrying:
    """Never once the answer has `started`, since its tokens were already passed on.

    A garbled tool call is the exception, as it leaves nothing behind but reasoning.
    """
    delays = settings.MODEL_RETRY_SECONDS

    def worth_it(state: RetryCallState) -> bool:
        asked = _asked_wait(state)
        return asked is not None and asked <= LONGEST_WAIT and (_is_garbled(state) or not started())

    def wait(state: RetryCallState) -> float:
        # It is also called after the last attempt.
        delay: float = [*delays, 0][state.attempt_number - 1]
        return max(delay * random.uniform(0.75, 1), _asked_wait(state) or 0)

    def tell(state: RetryCallState) -> None:
        message = (
            _("The model's tool call was not valid. Trying again in %(seconds)d s")
            if _is_garbled(state)
            else _("The model's server is busy. Trying again in %(seconds)d s")
        )
        on_progress(Progress(message % {"seconds": math.ceil(state.upcoming_sleep)}))

    stop = stop_after_attempt(len(delays) + 1)
    return AsyncRetrying(retry=worth_it, wait=wait, stop=stop, before_sleep=tell, reraise=True)


def _is_garbled(state: RetryCallState) -> bool:
    error = state.outcome.exception() if state.outcome else None
    return isinstance(error, ModelError) and error.fault is Fault.GARBLED


def _asked_wait(state: RetryCallState) -> float | None:
    error = state.outcome.exception() if state.outcome else None
    return error.retry_after if isinstance(error, ModelError) else None
