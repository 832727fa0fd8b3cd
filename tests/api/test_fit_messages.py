import inspector


def test_a_history_that_is_still_empty_fits():
    fitted = inspector.fit_messages([], 100)
    assert (fitted.messages, fitted.tokens, fitted.evicted) == ([], 0, [])
