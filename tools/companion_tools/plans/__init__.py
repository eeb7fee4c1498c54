"""Conversations that follow a plan, one step at a time.

`format` and `steps` are what a plan holds, `files` opens one, and `machine` is the place in it.
`runner` leads a conversation, with `reading` for what was heard, `replies` and `prompt` for what to
say, and a `judge` to end a step.
"""
