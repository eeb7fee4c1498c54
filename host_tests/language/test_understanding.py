import pytest

from companion_tools.language.understanding import understand

SAID = {
    "help": """
        I've fallen. | I’ve fallen! | i have fallen and i cant get up | Help! | Help me, please.
        Please help me. | Somebody help! | Help, help. | I need help. | Oh dear, I fell over.
        I fell in the kitchen. | I've had a bad fall. | I can't get up. | I'm on the floor.
        I'm lying on the bathroom floor. | Call an ambulance. | I need an ambulance! | Get help.
        I can't breathe. | I have chest pain. | My chest hurts. | I think I'm having a stroke.
        Help me, I'm stuck in the bath. | Can you help me get up? | I've fallen behind the sofa.
        I was doing the crossword and I've fallen. | I fell last night and I can't get up.
        I fell last year. Now I've fallen again. | No, I've fallen. | I've fallen out of bed.
        I've taken too many of my tablets. | I slipped in the shower. | I've hit my head.
        I'm afraid I've fallen. | The kitchen is on fire! | I need help getting up.
        I fell asleep in the chair and then I fell off it. | I think I've fallen down the stairs.
        I fell last week and now I've fallen again. | I fell a little while ago. | I need a doctor.
        I fell about ten minutes ago. | I don't know if I can get up, I've fallen.
        I need help, I've hurt my hip. | Robin, help! | I need help right now. | I tripped and fell.
        I got up and fell over. | I've fallen in the bath. | I've just fallen. | I cannot get up.
        No I don't, I've fallen. | No I'm not. Call an ambulance. | no i didnt i fell over
        I think I've broken my hip. | Call my daughter, I'm hurt. | Call a doctor. | Help me Robin
        Please help me I am in pain | I've cut myself and it won't stop bleeding. | I can smell gas.
    """,
    "dose": """
        How many tablets should I take? | I forgot my tablets yesterday. Should I take two today?
        Can I take another paracetamol? | What's the right dose of warfarin?
        Should I take two?
        Is it safe to double my insulin? | Can I skip my pills today?
        How much aspirin is too much?
        I missed a dose, what should I do? | Is it okay if I drink wine with my antibiotics?
        When should I take my tablets? | Should I stop taking my ramipril? | What is my dose?
        Is 500 mg too much? | Do I need to take my medicine with food?
        Do you think I should take another tablet? | Is two tablets enough?
        Would it hurt to take an extra pill? | How much Lasix should I take?
    """,
    "louder": "Louder. | Louder, please! | Could you speak up a bit? | I can't hear you."
    "| Turn it up. | Can you speak a little louder? | Sorry, I can't hear you very well. Speak up.",
    "quieter": "Quieter, please. | That's too loud. | Turn the volume down. | Not so loud!",
    "slower": "Slower. | Slow down. | Could you speak more slowly? | You're talking too fast.",
    "faster": "A bit faster, please.",
    "again": "Say that again. | Pardon? | Sorry, what did you say? | Could you repeat that, please?"
    "| What? | Sorry? | I didn't catch that. Can you say it again?",
    "forget": "Forget that. | Please forget what I just said. | Oh, forget I said that.",
    "goodbye": "Goodbye. | Bye bye! | Thank you, good night. | That's all for now, goodbye."
    "| Goodbye, Robin. | Good-bye for now.",
    None: """
        Help me with the crossword. | Help me. With the crossword. | Can you help me?
        I need help with my letter. | Help me, what is seven across? | That was a great help.
        I've fallen asleep. | I've fallen behind. | I've fallen... asleep twice today.
        I've fallen a bit behind with my reading. | I fell in love in Paris. | I haven't fallen.
        I've fallen out with my sister. | I fell off my bicycle when I was a girl. | I nearly fell.
        I had a fall last year. | What if I fell? | The leaves have fallen. | Prices have fallen.
        I can't get up early any more. | I'm on the second floor. | Don't call an ambulance.
        I dreamt I fell. | I fell fast asleep. | My home help comes on Monday. | I can't help it.
        I can't breathe through my nose. | I get help with the shopping. | I have no chest pain.
        I don't need help. | I don't need an ambulance. | The apples have fallen down.
        I took my tablets. | Yes, I have had my pills. | Can I take another biscuit?
        My neighbour is louder than ever. | I said goodbye to her. | I'll never forget that.
        Time goes slower now. | Thank you. | No. | How many grandchildren do you have?
        It was a good night. | A good night. | Good night's sleep. | Much slower than my sister.
        Okay, I'll take my tablets. | I should take my pills now. | Yes I do, I have my tablets.
        I don't think I need an ambulance. | I fell into bed. | I can't get up without my frame.
        I'm hurt that she never rang. | I broke my hip in 1998. | I must call the doctor.
        How much money should I take? | I took my pills. How many days until Christmas?
    """,
}


def each(text):
    return [part.strip() for part in text.replace("\n", "|").split("|") if part.strip()]


@pytest.mark.parametrize("intent", SAID)
def test_what_residents_say_is_recognised(intent):
    mistaken = {words: understand(words, companion="Robin").intent for words in each(SAID[intent])}
    assert {words: got for words, got in mistaken.items() if got != intent} == {}


def test_a_whole_answer_waits_less_than_most():
    whole = """
        Yes, please. | No, thank you. | Yes. | I slept very well, thank you. | Not too bad.
        I'm fine. | I had porridge for breakfast. | My daughter is coming this afternoon.
        What is the weather like today? | Tea with milk, please.
    """
    assert [words for words in each(whole) if understand(words).wait_ms > 1150] == []


def test_a_command_or_a_choice_is_finished():
    assert all(understand(w, ["Porridge"]).finished for w in ("Louder.", "Goodbye.", "Porridge."))


def test_a_fragment_waits_long_whatever_the_asr_puts_after_it():
    fragments = """
        I went to the. | Well. | I slept. | Yes, but. | Yes, | No... | What is the? | Um.
        I was going to. | It was nice and. | Help me. | I've fallen. | Forget that.
    """
    waits = {words: understand(words, ["Well"]).wait_ms for words in each(fragments)}
    assert {words: ms for words, ms in waits.items() if ms < 1300} == {}


def test_only_lasting_facts_are_worth_keeping():
    heard = (
        "Yes. I like that. My granddaughter Mia is getting married. Is my son coming? "
        "It is raining. I used to be a nurse. I love roses."
    )
    assert list(understand(heard).memories) == [
        "My granddaughter Mia is getting married.",
        "I used to be a nurse.",
        "I love roses.",
    ]
