"""The process in which the scheduler runs one job."""

from contextlib import closing

from vaultkit.schedule.process import Order, serve
from vaultkit.schedule.tasks import Done
from vaultkit.vault.wiring import Wiring
from vaultkit.watch.tasks import TASKS, keep_off


def _work(order: Order) -> Done:
    with closing(Wiring(order.root)) as wiring:
        if order.turn.watched:
            keep_off(wiring.desk, order.busy, order.issued)
        return TASKS[order.task](wiring.desk, order.turn)


if __name__ == "__main__":
    serve(_work)
