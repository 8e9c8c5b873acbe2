import signal
import weakref

import pytest

from ldgpu.io.interrupts import interrupt_afterwards


def test_ctrl_c_inside_a_weak_references_callback_is_not_lost():
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt), interrupt_afterwards():
            weakref.finalize(set(), signal.raise_signal, signal.SIGINT)
        assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    finally:
        signal.signal(signal.SIGINT, earlier)
