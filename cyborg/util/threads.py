"""Background work that a session cannot do without."""

import logging
import threading
import time
from collections.abc import Callable

_RETRY_S = 1.0


def keep_running(work: Callable[[], None]) -> None:
    """Run `work` in a thread until it returns. After an error, which is logged, it begins anew."""

    def run() -> None:
        while True:
            try:
                return work()
            except Exception:
                logging.getLogger(__name__).exception("%s has failed.", work.__qualname__)
                time.sleep(_RETRY_S)

    threading.Thread(target=run, daemon=True).start()
