from tests.traces import assistant, block, claude, load, prose, texts, user


def tickets(count):
    """Every answer is the same word."""
    messages = []
    for n in range(count):
        messages += [user(prose(f"Ticket {n}", 200)), assistant("Noted.")]
    return claude(messages[:-1])


def test_a_prefix_is_shared_by_content_when_an_equal_block_takes_anothers_place():
    turns = load([tickets(n) for n in range(1, 7)]).simulate(budget=3500).turns
    assert texts(turns[-1])[1] == texts(turns[-2])[1] == "Noted."
    assert turns[-1].window[1].block.line == turns[-2].window[1].block.line + 1
    for turn in turns[1:]:
        assert turn.change.shared == turn.window.shared_with(turn.parent.window)


def test_trimming_among_equal_blocks_is_not_taken_for_a_rewrite():
    what_if = load([tickets(n) for n in range(1, 9)]).simulate(budget=3900)
    assert {turn["cache"]["cause"] for turn in what_if.to_dict()["turns"][4:]} == {"history-trimmed"}


def test_blocks_behind_one_that_changed_in_place_do_not_count_as_moved():
    said = [block(f"h{n}", "history") for n in range(3)]
    records = [{"blocks": [block("rules", "system", tokens), *said]} for tokens in (10, 20)]
    change = load(records).simulate(budget=1000).turns[1].change
    assert (change.shared, list(change.moved)) == (4, [(0, 0)])
