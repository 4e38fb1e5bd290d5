"""Everything that a benchmark times gets the priority that blerig takes for itself."""

import os


def raise_priority(process=0):
    """Says whether that was allowed."""
    try:
        os.sched_setscheduler(process, os.SCHED_FIFO, os.sched_param(1))
    except PermissionError:
        return False
    return True
