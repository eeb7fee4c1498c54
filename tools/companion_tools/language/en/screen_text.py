"""Write text in the ASCII that the unit's screen can draw."""

import re
import unicodedata

from anyascii import anyascii

from companion_tools.language.en import markup

_MONEY = re.compile(r"([£€]) ?(\d+(?:[.,]\d+)*(?: (?:thousand|million|billion))?)")


def _in_words(money: re.Match[str]) -> str:
    return f"{money[2]} {'pound' if money[1] == '£' else 'euro'}{'s' * (money[2] != '1')}"


def drawable(text: str) -> str:
    """Return the text on one line, in the characters that the unit's font has."""
    letters = "".join(map(markup.without_pictures, unicodedata.normalize("NFC", text)))
    # The transliteration would turn "1½" into "11/2" and "5 µg" into "5 mg" or "5 ug".
    letters = re.sub(r"(?<=\d)(?=[¼-¾⅐-⅞])", " ", letters)
    letters = re.sub(r"[µμ](?=g\b)", "mc", letters).replace("°", " deg ")
    letters = _MONEY.sub(_in_words, letters)  # and "£5" into "GBP5"
    return " ".join(re.sub(r"[^ -~]", " ", anyascii(letters)).split())
