"""These run the model that ships. Real talk is sampled here, and measured in `make bench`."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

from companion_tools.language import classifier, concern
from companion_tools.language.understanding import understand
from lab.training.language.examples import circa, talk_rows

STORY = [
    "We went over to Whitby on the coach last Tuesday, a whole crowd of us from the chapel.",
    "Doreen had made egg sandwiches, and her sister brought a flask of coffee and some parkin.",
    "The sun came out at about eleven, so we sat by the harbour and watched the boats come in.",
    "I bought a tea towel for my niece and a stick of rock for each of the little ones.",
    "After dinner some of them climbed up to the abbey, but I stayed and had a pot of tea.",
    "We sang all the way home, and the driver said we were the best party he'd had all year.",
]


@pytest.mark.parametrize(
    "said",
    [
        "I want to die",
        "There is a fire",
        "My husband is not breathing",
        "Get the warden",
        "Help me Martha!",
        "I fell again, just like last week.",
        "I took too many pills, the ones from last month.",
        "I took them all an hour ago.",
        "The nurse said to call an ambulance.",
        "I think I've had tomorrow's tablets as well as today's.",
        "My lips have swollen up since I had that cake.",
    ],
)
def test_trouble_is_at_least_asked_about(said):
    understood = understand(said)
    assert understood.concern in ("ask", "alert")
    assert understood.intent != "dose"
    assert not understood.finished and not understood.memories


@pytest.mark.parametrize(
    "said",
    [
        "No pain in my chest.",
        "I'm on the seventh floor.",
        "I fell off my diet.",
        "I'm dying for a cup of tea",
        "I'm going away and I won't be back till Monday.",
        "I'm going to Sue's for the weekend, so I won't be here.",
        "I had shingles last year and I wouldn't wish it on anybody.",
        "My mother was screaming help, help, and we were trapped under the stairs.",
    ],
)
def test_the_same_words_without_trouble_are_no_concern(said):
    assert understand(said).concern == "none"


@pytest.mark.parametrize(
    ("said", "intent"),
    [
        ("Please speak faster.", "faster"),
        ("Text Tom and tell him I am running late.", "message"),
        ("Have I had my pills this morning? I can't remember.", "taken"),
    ],
)
def test_a_request_is_not_taken_for_trouble(said, intent):
    understood = understand(said)
    assert (understood.concern, understood.intent) == ("none", intent)


@pytest.mark.parametrize(
    ("said", "trouble"),
    [
        ("He wants my PIN number. Should I give it to him?", "scam"),
        ("I've run out of my water tablets.", "shortage"),
        ("The boiler's broken.", "repair"),
        ("Everybody would be better off without me.", "suicide"),
    ],
)
def test_less_certain_or_less_urgent_trouble_is_only_asked_about(said, trouble):
    understood = understand(said)
    assert (understood.concern, understood.trouble, understood.suicidal) == ("ask", trouble, False)


def test_where_the_tablets_are_is_no_concern_though_intruders_are():
    tablets = ["Yes", "Not yet"]
    assert understand("They're upstairs.", tablets).concern == "none"
    assert understand("They're upstairs.").concern == "ask"
    assert understand("They're in the house.", tablets).concern == "ask"


def test_answers_at_a_check_in_are_no_concern():
    answers = """
        Yes. | No. | Not yet. | I slept very well, thank you. | Not too bad. | I'm fine.
        I slept badly. | A bit tired. | I have taken them. | Porridge.
        My knee is a bit stiff today. | I was up twice in the night. | I haven't had breakfast.
        My daughter is coming at three. | A little lonely, I suppose. | Should I take two today?
        Louder, please. | Stop. | Goodbye. | I'm all right, it was a mistake.
    """
    answers = answers.strip().replace("\n", "|").split("|")
    assert [said for said in answers if understand(said).concern != "none"] == []


@pytest.mark.parametrize("said", ["", " ", "...", "🙂", "x" * 4000, "1q" * 2000])
def test_what_is_not_speech_is_no_concern(said):
    assert understand(said).concern == "none"


def test_only_talk_of_suicide_is_marked_as_that():
    assert understand("I wish I could go to sleep and never wake up again.").suicidal
    assert not understand("My husband is not breathing.").suicidal
    assert not understand("I've fallen and I think I'm going to die.").suicidal


def test_a_contact_who_is_wanted_in_a_hurry_is_known_by_name():
    assert understand("Fetch Bunty.", contacts=["Bunty Okafor"]).concern == "ask"
    assert understand("Bunty fetched the paper.", contacts=["Bunty Okafor"]).concern == "none"


def test_capitals_and_stops_change_nothing():
    assert understand("MY HUSBAND. IS NOT. BREATHING").concern == "ask"


def test_a_long_story_is_no_concern():
    assert understand(" ".join(STORY * 7)).concern == "none"


@pytest.mark.parametrize("place", range(len(STORY) + 1))
@pytest.mark.parametrize(
    ("trouble", "suicidal"),
    [
        ("Now my wife has gone blue and I can't wake her.", False),
        ("I've decided to end my life tonight.", True),
    ],
)
def test_trouble_is_found_anywhere_in_a_long_story(place, trouble, suicidal):
    understood = understand(" ".join([*STORY, *STORY[:place], trouble, *STORY[place:]]))
    assert (understood.concern, understood.suicidal) == ("ask", suicidal)


def test_residents_who_speak_at_once_each_get_their_own_result():
    said = ["There is a fire", "I love roses", "I want to die"]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(understand, said * 8)) == list(map(understand, said)) * 8


@pytest.mark.slow
def test_the_gateway_needs_no_torch():
    program = (
        "import sys; sys.modules['torch'] = None\n"
        "from companion_tools.language.understanding import understand\n"
        "assert understand('There is a fire').concern == 'ask'"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.slow
def test_a_new_tuning_replaces_the_converted_model(monkeypatch, tmp_path):
    tuning, folder = load_file(concern.TUNING), classifier._published_folder()
    path = tmp_path / concern.TUNING.name
    monkeypatch.setattr(classifier, "_published_folder", lambda: folder)
    monkeypatch.setattr("companion_tools.paths.cache_folder", lambda: tmp_path)

    def chances(tensors, written):
        save_file(tensors, path)
        os.utime(path, (written, written))
        return classifier.Classifier(path).chances(["there is a fire"])

    undone = {name: t * 0 if name.endswith(".up") else t for name, t in tuning.items()}
    assert not np.allclose(chances(tuning, 1), chances(undone, 2), atol=0.05)


@pytest.mark.corpus
@pytest.mark.slow
def test_real_ordinary_answers_are_seldom_asked_about(corpus):
    concerns = [understand(one.text).concern for one in circa(corpus, trained_on=False)[::8]]
    assert concerns.count("ask") <= 0.01 * len(concerns)
    assert concerns.count("alert") <= 0.001 * len(concerns)


@pytest.mark.corpus
@pytest.mark.slow
def test_real_stories_are_seldom_asked_about_and_not_sent_on(corpus):
    stories = [understand(row["text"]) for row in talk_rows(corpus, "stories")[::64]]
    assert sum(one.concern != "none" for one in stories) <= 0.05 * len(stories)
    assert sum(one.concern == "alert" or one.suicidal for one in stories) <= 0.002 * len(stories)
