"""The entry point of the child process in which the scheduler runs one job."""

from contextlib import closing

from vaultkit.schedule.process import JobOrder, serve
from vaultkit.schedule.tasks import TaskResult
from vaultkit.vault.wiring import Wiring
from vaultkit.watch.tasks import TASKS, mark_busy_pages


def _run_job(order: JobOrder) -> TaskResult:
    with closing(Wiring(order.root)) as wiring:
        if order.input.watched:
            mark_busy_pages(wiring.manager, order.busy, order.issued)
        return TASKS[order.task](wiring.manager, order.input)


if __name__ == "__main__":
    serve(_run_job)
