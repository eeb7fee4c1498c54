"""Works out what an utterance means. `understanding` is the way in.

The files here hold the models and the logic. Every rule and sentence of English is in `en`.
"""
