import pytest

from companion_tools.language.en import choices

MOOD = ["Good", "So-so", "Poorly"], "How are you feeling today?"
SLEEP = ["Well", "Badly"], "How did you sleep?"
MEAL = ["Yes", "Not yet"], "Have you had your breakfast?"
TABLETS = ["Yes", "Not yet"], "Have you taken your tablets?"
OFTEN = ["Hardly ever", "Some of the time", "Often"], "How often do you feel lonely?"
NEVER = ["Never", "Sometimes", "Often"], "How often do you feel lonely?"
DRINK = ["Tea", "Coffee"], "What would you like?"


@pytest.mark.parametrize(
    ("step", "answer", "choice"),
    [
        (MOOD, "Poorly, I could not eat", "Poorly"),
        (MOOD, "Not very good.", "Poorly"),
        (MOOD, "I was poorly yesterday but I’m fine now.", "Good"),
        (MOOD, "Not poorly at all.", "Good"),
        (MOOD, "so so", "So-so"),
        (MOOD, "Good morning.", None),
        (MOOD, "My sister is very ill.", None),
        (SLEEP, "Well, I was up four times.", "Badly"),
        (SLEEP, "Well.", "Well"),
        (SLEEP, "Well, let me think.", None),
        (SLEEP, "So-so.", None),
        (MEAL, "Porridge and a cup of tea.", "Yes"),
        (MEAL, "I'll have some toast later.", "Not yet"),
        (MEAL, "No idea.", None),
        (MEAL, "I've had a bad night.", None),
        (MEAL, "I've had nothing.", "Not yet"),
        (TABLETS, "Don't worry, I've taken them.", None),
        (TABLETS, "I took them and I'm going to bed.", None),
        (MOOD, "I feel a bit poorly.", "Poorly"),
        (MOOD, "That soup was awful.", None),
        (MOOD, "I was all right until I stood up.", None),
        (MOOD, "Fine, apart from not being able to swallow.", None),
        (SLEEP, "I hope I sleep well tonight.", None),
        (MEAL, "I gave my toast to the birds.", None),
        (MEAL, "Never miss it.", None),
        (MEAL, "I haven't had it yet.", "Not yet"),
        (OFTEN, "Sometimes.", "Some of the time"),
        (OFTEN, "Not often.", "Hardly ever"),
        (OFTEN, "Most days, really.", "Often"),
        (OFTEN, "My son comes most days.", None),
        (NEVER, "Not often.", "Sometimes"),
        (NEVER, "Hardly ever.", None),
        (NEVER, "Not always.", None),
        (DRINK, "A nice cup of tea, please.", "Tea"),
        (DRINK, "Not tea.", None),
        (DRINK, "Tea or coffee, I don't mind.", None),
    ],
)
def test_an_answer_is_the_choice_that_it_means_or_none(step, answer, choice):
    assert choices.meant(answer, *step) == choice
