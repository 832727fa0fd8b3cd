import threading

from inspector.tui.right_of_way import RightOfWay


def test_work_waits_from_a_claim_until_the_frame_is_out(monkeypatch):
    monkeypatch.setattr("inspector.tui.right_of_way._LONGEST_CLAIM", 600)
    screen = RightOfWay()
    screen.give_way()
    screen.claim()
    work = threading.Thread(target=screen.give_way, daemon=True)
    work.start()
    work.join(0.05)
    assert work.is_alive()
    screen.release()
    work.join(20)
    assert not work.is_alive()


def test_a_claim_that_brings_no_frame_lapses():
    screen = RightOfWay()
    screen.claim()
    work = threading.Thread(target=screen.give_way, daemon=True)
    work.start()
    work.join(20)
    assert not work.is_alive()
