"""What is on today, or on another day."""

from datetime import timedelta

from companion_tools.gateway.dialogue import day
from companion_tools.gateway.dialogue.question import Answer, Asked
from companion_tools.language.english import day_lines, spoken_times


async def answer(asked: Asked) -> Answer:
    if not await asked.room.refresh():
        return Answer(day_lines.NOT_NOW)
    today = asked.now.date()
    when, _ = spoken_times.read(spoken_times.digits(asked.text), today)
    ahead = 0 if when.weekday is None else (when.weekday - today.weekday()) % 7
    wanted = max(when.day or today + timedelta(ahead), today)
    return Answer(day.in_words(asked.room.home, asked.room.start.agenda, asked.now, wanted))
