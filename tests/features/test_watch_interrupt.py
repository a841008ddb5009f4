"""The watcher ends on Ctrl-C, wherever that arrives."""

import signal
from unittest.mock import Mock

import pytest

from vaultkit.watch.loop import Watcher


class InterruptedFinalizer:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)


def test_an_interrupt_during_a_finalizer_still_ends_the_watch(vault_of):
    watcher = Watcher(vault_of({"a.md": ""})._manager, 0, print)
    timer = Mock(side_effect=[0.0, AssertionError("the watch went on")])
    usual = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            watcher.run([InterruptedFinalizer], [timer])
    finally:
        signal.signal(signal.SIGINT, usual)
