import pytest

from companion_tools.language.en import help_answers, yes_no

TAKEN = "The resident has said that they have taken their tablets."


@pytest.mark.parametrize(
    ("answer", "help_", "recorded", "consent", "dose"),
    [
        ("Yes.", "yes", "yes", "yes", "yes"),
        ("Erm, definitely, pet.", "yes", "yes", "yes", "yes"),
        ("Okay.", "yes", "unsure", "yes", "unsure"),
        ("Yes, they are on the table.", "yes", "yes", "unsure", "unsure"),
        ("Yes, but not today.", "yes", "unsure", "unsure", "unsure"),
        ("I suppose so.", "yes", "unsure", "unsure", "unsure"),
        ("I've taken them.", "unsure", "yes", "unsure", "yes"),
        ("I don't know.", "unsure", "unsure", "unsure", "unsure"),
        ("Um, no.", "no", "no", "no", "no"),
        ("Definitely not yet.", "unsure", "no", "unsure", "unsure"),
        ("Well, not really.", "no", "no", "no", "no"),
    ],
)
def test_a_yes_must_be_clearer_where_a_wrong_one_costs_more(answer, help_, recorded, consent, dose):
    assert yes_no.read(answer, yes_no.HELP) == help_
    assert yes_no.read(answer, yes_no.for_record("Have you taken your tablets?")) == recorded
    assert yes_no.read(answer, yes_no.consent()) == consent
    assert yes_no.confirmation(answer, TAKEN) == dose


@pytest.mark.parametrize("answer", ["Not well.", "Not at all well, dear.", "Not really well."])
def test_somebody_who_is_not_well_has_not_refused_help(answer):
    assert help_answers.read_reply(answer, "Robin", worrying=False, known_share=1) == "unclear"
    assert help_answers.read_reply(f"No. {answer}", "", worrying=True, known_share=1) == "yes"
