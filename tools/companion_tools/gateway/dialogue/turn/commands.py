"""Commands to the companion itself, such as "Louder" or "Forget that"."""

from companion_tools.gateway.dialogue.conversation import Conversation
from companion_tools.gateway.dialogue.turn_record import TurnRecord
from companion_tools.language.en import lines, preferences
from companion_tools.language.en.intents import Intent


def obey(intent: Intent, record: TurnRecord, conversation: Conversation) -> str:
    """Carry out a command, and return what to say."""
    session = conversation.session
    match intent:
        case "dose":
            return lines.DOSE
        case "name" | "cry" | "help":
            return lines.CALLED
        case "goodbye":
            return lines.goodbye()
        case "again":
            return conversation.last_words() or lines.NOTHING_TO_REPEAT
        case "forget":
            conversation.forget(record.at)
            return lines.FORGOTTEN
        case "mute":
            # A unit that obeys ends the turn and says so itself. Only one that does not says this.
            if not conversation.call.holds_agenda:
                session.link.send("mute", turn=record.number)
            return lines.HOW_TO_MUTE
        case "volume" if (level := preferences.level(record.heard.text)) is not None:
            session.set_volume(level)
            return lines.volume(session.volume, level)
        case "volume" | "speed":
            return lines.WHICH_WAY[intent]
    done = conversation.adjusted == (record.id, intent)  # before the turn was taken back
    conversation.adjusted = record.id, intent
    answer = (lines.ADJUSTED if done or session.adjust(intent) else lines.AT_LIMIT)[intent]
    # Whoever asks for louder or slower has most likely missed the last reply.
    return f"{answer} {conversation.last_words()}" if intent in ("louder", "slower") else answer
