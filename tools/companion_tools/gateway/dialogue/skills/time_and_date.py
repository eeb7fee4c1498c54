"""The time, the day and the date."""

import re
from datetime import timedelta

from companion_tools.gateway.dialogue.question import Asked, SkillReply
from companion_tools.language.en import day_lines
from companion_tools.language.en.words import plain

_OTHER_DAYS = {"tomorrow": (1, "Tomorrow is"), "yesterday": (-1, "Yesterday was")}
_ELSEWHERE = re.compile(
    r"\btime(?: is it| it is)?(?: right)?(?: now)? (?:over )?in (?!here)|zone\b"
)


async def time(asked: Asked) -> SkillReply:
    """Whoever has lost the hour may have lost the day."""
    here = "I know only the time here. " * bool(_ELSEWHERE.search(plain(asked.text)))
    return SkillReply(f"{here}It is {day_lines.spoken_time(asked.now)}, on {asked.now:%A}.")


async def day(asked: Asked) -> SkillReply:
    today, words = asked.now.date(), plain(asked.text)
    said = [f"Today is {day_lines.spoken_date(today)}, {today.year}."]
    for word, (days, opening) in _OTHER_DAYS.items():
        if word in words:
            said.append(f"{opening} {day_lines.spoken_date(today + timedelta(days))}.")
    if re.search(r"\btime\b(?<!of time)", words):
        said.append(f"It is {day_lines.spoken_time(asked.now)}.")
    return SkillReply(" ".join(said))
