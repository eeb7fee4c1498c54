"""The metrics of the vendor's DejaVu fonts, which have only the characters 0x20 to 0x7E."""

_ADVANCES_24 = (
    "9 11 12 21 16 24 20 8 10 10 13 21 9 10 9 9 16 16 16 16 16 16 16 16 16 16 9 9 21 21 21 14 25 "
    "17 17 18 19 16 15 20 19 8 8 17 14 22 19 20 15 20 18 16 16 19 17 25 18 16 17 10 9 10 21 13 13 "
    "15 16 14 16 15 9 16 16 8 8 15 7 25 16 15 16 16 11 13 10 16 16 21 16 16 14 16 9 16 21"
)
_ADVANCES_40 = (
    "14 17 19 35 26 39 32 12 17 17 21 35 14 15 14 14 26 26 26 26 26 26 26 26 26 26 14 14 35 35 35 "
    "22 41 28 28 29 32 26 24 32 31 13 13 27 23 36 31 32 25 32 29 26 25 30 28 41 28 25 28 17 14 17 "
    "35 21 21 26 26 23 26 26 15 26 26 12 12 24 12 40 26 25 26 26 17 22 17 26 25 34 25 25 22 26 14 "
    "26 35"
)


class Font:
    def __init__(self, height: int, em: int) -> None:
        """Estimate sizes other than 24 and 40 by scaling 40 to their widest advance."""
        self.height = height
        self.em = em
        table, scale = (_ADVANCES_24, 1.0) if em == 25 else (_ADVANCES_40, em / 41)
        self._advances = [int(int(width) * scale + 0.5) for width in table.split()]

    def advances(self, text: str) -> "list[int]":
        """Return each character's width. A missing glyph is as wide as a space."""
        return [self._advances[ord(c) - 0x20 if " " <= c <= "~" else 0] for c in text]


class FONTS:
    DejaVu9 = Font(10, 11)
    DejaVu12 = Font(13, 14)
    DejaVu18 = Font(18, 20)
    DejaVu24 = Font(25, 25)
    DejaVu40 = Font(42, 41)
    DejaVu56 = Font(58, 57)
    DejaVu72 = Font(75, 73)
