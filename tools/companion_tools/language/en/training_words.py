"""The words that synthesized voices say, to train the VAD and the wake models."""

ANSWERS = """yes no well yeah yep nope okay sure fine good help stop please thanks what who why
    when how hello hi bye sorry pardon maybe right wait ouch again louder slower tea coffee water
    nurse tired cold hot sad happy bad pain never both six two eight three go done""".split()  # noqa: SIM905
WORDS = """I you we she they it my your the a of to and in on with for that this was is have had
    not very so but because think remember feel slept walked called went came like want know said
    daughter grandson husband sister garden kitchen church doctor breakfast pills morning evening
    yesterday Sunday weather television music photograph little lovely quiet old much just usually
    quite really about after before home years ago knee chair shopping""".split()  # noqa: SIM905
OPENINGS = "what when where who why how is are can could will do please I tell my remind".split()  # noqa: SIM905
