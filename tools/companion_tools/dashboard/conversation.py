"""One conversation's page."""

from fastapi import APIRouter, HTTPException, Response

from companion_tools.dashboard.forms import TheVisit
from companion_tools.dashboard.pages import zone_of
from companion_tools.store import actions, conversations, residents

STAGES = {
    "asr": "Transcribing",
    "llm": "First sentence",
    "tts": "Synthesis",
    "first_audio": "Wait for sound",
    "judge": "Judge",
}

router = APIRouter()


@router.get("/conversations/{conversation_id}")
def page(visit: TheVisit, conversation_id: str) -> Response:
    with visit.store.write() as db:  # it is not shown unless that can be logged
        conversation = conversations.get(db, conversation_id)
        if conversation is None:
            raise HTTPException(404, "there is no such conversation, or it is no longer kept")
        turns = conversations.turns(db, conversation_id)
        resident = residents.get(db, conversation.resident_id) if conversation.resident_id else None
        began = conversation.began_at.astimezone(zone := zone_of(db, resident))
        read = f"read the conversation of {began:%d %b %Y, %H:%M} on unit {conversation.unit_id}"
        actions.note(db, visit.me, conversation.resident_id, read)
    # One scale for all the waterfalls, so that the slow turn stands out.
    moments = [0, *(ms for turn in turns for span in turn.timings.values() for ms in span)]
    return visit.render(
        "conversation.html",
        conversation=conversation,
        turns=turns,
        resident=resident,
        zone=zone,
        stages=STAGES,
        earliest=min(moments),
        width=max(moments) - min(moments) or 1,
    )
