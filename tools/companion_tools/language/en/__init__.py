"""Every rule about English, every prompt, and every sentence that a resident or a contact meets.

The unit's own words are in the firmware's `english.py`. `make lint` keeps English in these two.

Reading what a resident says
    trouble       calls, dangers, suicide, help_answers
    answers       yes_no, choices, grades, judge_rules
    requests      intents, reminding, changing, messaging, preferences, dose_history
    times         time_phrases, spoken_times
    other talk    remembering, interjections, transcripts

Reading what carers and LLMs write
    medicines, dates, plan_wording, questions, markup

What is said or sent
    to residents  lines, and each *_lines
    to contacts   contact_messages, contact_page.html, family_page, talk_lines, talk.html
    to models     each *_prompts, training_words

Text for the voice and the screen
    sentences, read_aloud, screen_text

`words` has the helpers that all of them share.
"""
