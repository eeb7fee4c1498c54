"""Remove what an LLM writes for the eye: markup, emoji, reasoning and stage directions."""

import html
import re
import unicodedata

_REASONING = "think|thinking|thought|reasoning|reflection|analysis|scratchpad"
_OPENING = re.compile(rf"(?:<(?P<tag>{_REASONING})(?: [^<>]*)?>|\[(?P<bracket>think)]|```)\Z", re.I)

_ACTING = (
    r"(?:smil|laugh|chuckl|giggl|sigh|nod|paus|grin|wink|whisper|hug|wav|lean|gasp|shrug|beam)"
    r"(?:e|e?s|[dng]?ing|ter)?|clears? throat|softly|gently|warmly|kindly|cheerfully"
)
# Emphasis and asides are the reply's words, so only what reads as acting is a stage direction.
_DIRECTION = rf"(?:(?:a|with|in|soft|gentle|warm|short|long|brief) )*(?:{_ACTING})\b"

_REWRITES = [
    (re.compile(pattern, re.I), replacement)
    for pattern, replacement in [
        (r"<(https?://[^<>\s]+)>", r"\1"),
        (r"</?(?:b|i|u|em|strong)>", ""),
        (r"<[/|]?[a-z][^<>]*>", " "),
        (r"!\[[^\[\]]*]\(\S*\)", " "),
        (r"\[([^\[\]]*)]\((?:[^()]|\([^()]*\))*\)", r"\1"),
        (r"\[(?:[^\[\]\d]*|\^?\d+)]", " "),  # a direction or a citation, but not "[2.5 mg]"
        (r"\b(?:https?://|www\.)\S*[^\s.,;:!?)*\"']", "a link"),
        (r"^\s*(?:(?:#+|[-+*•–]|>+)\s+)+", ""),
        (r"(?<=\d)( ?)\*( ?)(?=\d)", r"\1×\2"),
        (r"\*\*|__|~~|`", ""),
        # A lower-case span that stands before a new sentence, or alone, is not part of one.
        (r"(?-i:^\s*\*[a-z][^*]*\*(?=\s*$|\s+[A-Z]))", " "),
        (rf"(?:^|(?<=[.!?,]))\s*([*_]){_DIRECTION}[^*_]*\1", " "),
        (rf"\*(?=\w+s\b){_DIRECTION}[^*]*\*", " "),
        (rf"\({_DIRECTION}[^()\d]*\)", " "),
        (r"(?<!\S)(?:[:;]-?[()DP]|<3)(?![\w.])", " "),
        (r"\*", ""),
        (r"[_|\[\]]|-{3,}|={3,}", " "),
        (r"\s+", " "),
        (r" (?=[.,;:!?]+(?: |$))", ""),
        (r"^[ ,;:]+| $", ""),
    ]
]


def block_opened(text: str) -> tuple[int, str] | None:
    """Return the start and the closing mark of reasoning or code that `text` ends by opening."""
    if not (match := _OPENING.search(text)):
        return None
    closing = f"</{match['tag']}>" if match["tag"] else "[/think]" if match["bracket"] else "```"
    return match.start(), closing.lower()


def without_pictures(char: str) -> str:
    """Return the character, but a space for an emoji and nothing for an invisible one."""
    category = unicodedata.category(char)
    if char.isspace() or char == "°":
        return char
    if category in ("Cc", "Cf", "Cs", "Me") or "\ufe00" <= char <= "\ufe0f":
        return ""
    return " " if category in ("So", "Co", "Cn") or "\U0001f3fb" <= char <= "\U0001f3ff" else char


def speakable(sentence: str) -> str:
    """Return the sentence without its markup, or "" if no word is left."""
    sentence = re.sub(r"&(?:amp|quot|apos|nbsp|#39);", lambda m: html.unescape(m[0]), sentence)
    for pattern, replacement in _REWRITES:
        sentence = pattern.sub(replacement, sentence)
    return sentence if any(char.isalnum() for char in sentence) else ""
