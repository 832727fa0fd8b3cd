import gc

import pytest

from inspector.tui.collector import collector_paused


def test_only_the_outer_pause_starts_the_collector_again_and_an_error_does_not_stop_it():
    with pytest.raises(KeyError), collector_paused():
        with collector_paused():
            pass
        assert not gc.isenabled()
        raise KeyError
    assert gc.isenabled()
