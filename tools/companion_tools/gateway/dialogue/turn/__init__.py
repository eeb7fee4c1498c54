"""One turn: hearing the utterance, choosing who answers, speaking, and the turn's end."""
