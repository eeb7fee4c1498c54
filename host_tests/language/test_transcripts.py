import pytest

from companion_tools.language.en.transcripts import accepted, respelt


@pytest.mark.parametrize(
    "invented",
    [
        "Thanks for watching!",
        " Thank you so much for watching. Please subscribe to my channel. Bye!",
        "Thank you for watching and I'll see you in the next video.",
        "Subtitles by the Amara.org community",
        "Subtitles by J. Smith",
        "Transcribed by ESO, translated by —",
        "Thanks for watching, see you next time!",
        "That's all for today, thank you for watching. Goodbye.",
        "Thank you for watching. See you soon. Bye-bye.",
        "Don't forget to like, share and subscribe!",
        "시청해주셔서 감사합니다.",
        "MBC 뉴스 이덕영입니다.",
        "ご視聴ありがとうございました。",
        "Продолжение следует...",
        "Субтитры сделал DimaTorzok",
        "Sous-titrage Société Radio-Canada",
        "you",
        "You. You.",
        ". . .",
        "[BLANK_AUDIO]",
        "(door slams)",
        "*cough*",
        "♪♪",
    ],
)
def test_what_an_asr_invents_is_not_accepted(invented):
    assert accepted(invented) == ""


@pytest.mark.parametrize(
    "said",
    [
        "Thank you.",
        "No.",
        "And you?",
        "Thank you for watching over me.",
        "I like the subtitles by the way.",
        "Coughing.",
        "Music.",
        "Ow!",
        "Goodbye.",
        "Tell Zoë I am at the café.",
        "Thanks for watching out for me, I have fallen.",
        "2.5",
    ],
)
def test_what_a_resident_might_say_is_accepted(said):
    assert accepted(said) == said


def test_a_credit_after_real_words_costs_only_the_credit():
    assert accepted("I've fallen. [groans] Thanks for watching!") == "I've fallen."
    assert accepted("I've fallen. 감사합니다.") == "I've fallen."
    assert accepted("Help 시청해주셔서 감사합니다 구독과 좋아요") == "Help"


@pytest.mark.parametrize(
    ("heard", "prompted", "kept"),
    [
        ("Tell Tama I am fine.", "Tell Tom I am fine.", "Tell Tom I am fine."),
        ("Tell Tama I fell.", "Tell Tom I fill.", "Tell Tom I fell."),
        ("I have fallen.", "Tom, Sue.", "I have fallen."),
        ("Tell them I am fine.", "Tell Tom I am fine.", "Tell them I am fine."),
        ("It is so painful.", "It is Sue painful.", "It is so painful."),
    ],
)
def test_a_prompted_reading_changes_only_a_misheard_name(heard, prompted, kept):
    assert respelt(heard, prompted, ["Tom", "Sue"]) == kept
