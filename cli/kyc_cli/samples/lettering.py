"""The fonts of the specimens, which come with ReportLab."""

from functools import cache
from importlib.resources import files

from anyascii import anyascii
from PIL import ImageFont

REGULAR, BOLD = "Vera.ttf", "VeraBd.ttf"


@cache
def font(size_px: int, file: str = REGULAR) -> ImageFont.FreeTypeFont:
    return ImageFont.truetype(str(files("reportlab") / "fonts" / file), size_px)


def printable(text: str) -> str:
    """The text, with any letter that the fonts lack romanised."""
    return "".join(letter if ord(letter) < 256 else anyascii(letter) for letter in text)
