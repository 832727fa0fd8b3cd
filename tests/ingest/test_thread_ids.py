from tests.traces import assistant, chat, claude, load, text, user


def threads(records):
    return [turn.thread.name for turn in load(records).turns]


def by(name, messages, **options):
    return claude(messages, metadata={"user_id": name}, **options)


def test_users_who_all_say_the_same_each_have_a_thread_however_many_they_are():
    names = [f"u{n}" for n in range(20)]
    found = threads([by(name, chat(n)) for n in (1, 2, 3) for name in names])
    assert found == [f"t{n + 1}" for n in range(20)] * 3


def test_one_id_may_hold_several_threads():
    assert threads([by("ana", chat(n, topic)) for n in (1, 2) for topic in "ab"]) == ["t1", "t2"] * 2


def test_an_id_that_changes_on_every_call_is_no_id():
    records = [by(f"r{n}", chat(n), reply=[text(chat(n + 1)[-2]["content"])]) for n in (1, 2, 3)]
    assert threads([*records, by("r4", chat(4)[2:])]) == ["t1"] * 4


def test_an_id_that_has_lasted_keeps_out_even_the_same_history():
    assert threads([by("ana", chat(1)), by("ana", chat(2)), by("bo", chat(3))]) == ["t1", "t1", "t2"]


def test_another_user_who_got_another_answer_is_not_taken_for_a_passing_id():
    second = by("bo", [user("Hi"), assistant("Good day."), user("Help me.")])
    assert threads([by("ana", [user("Hi")], reply=[text("Hello.")]), second]) == ["t1", "t2"]


def test_a_call_without_an_id_may_go_on_with_one_that_has_it():
    assert threads([by("ana", chat(1)), claude(chat(2)), by("ana", chat(3))]) == ["t1"] * 3


def test_the_logger_or_a_header_may_give_the_id():
    assert threads([claude(chat(1)) | {"session_id": name} for name in "ab"]) == ["t1", "t2"]
    traced = [{"request": {"headers": {"X-Session-Id": name}, "body": claude(chat(1))["request"]}} for name in "ab"]
    assert threads(traced) == ["t1", "t2"]
