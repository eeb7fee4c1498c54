from companion_tools.store import conversations


def page_with(operator, store, **turn):
    with store.write() as db:
        conversations.save_turn(db, "c1", "new", **turn)
    return operator.get("/conversations/c1").text


def test_words_that_the_unit_did_not_report_playing_are_shown_as_unconfirmed(operator, store):
    assert "Unconfirmed" not in operator.get("/conversations/c1").text
    page = page_with(operator, store, understanding={"unconfirmed": "Roses <b>like</b> sun."})
    assert "Roses &lt;b&gt;like&lt;/b&gt; sun." in page and "Unconfirmed" in page


def test_an_erased_turn_says_why_it_has_no_words(operator, store):
    assert "The words were erased" in page_with(operator, store, outcome=conversations.FORGOTTEN)
