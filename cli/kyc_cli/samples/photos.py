"""A specimen passport and a selfie, as JPEG files."""

import io
import re
import secrets
from datetime import UTC, date, datetime, timedelta
from functools import cache

import numpy as np
from anyascii import anyascii
from PIL import Image, ImageDraw, ImageFilter

from kyc_cli.samples.faces import FACES, Sitting, draw_face
from kyc_cli.samples.lettering import BOLD, font, printable
from kyc_documents.mrz.countries import SPECIMEN_STATE, alpha_3
from kyc_documents.mrz.layouts import check_digit
from kyc_shared.application import Applicant

PAGE_PX = (1500, 1056)  # 125 by 88 mm
MRZ_PITCH_PX = 31
VALID_DAYS = 3652
INK, FAINT, RED = (22, 24, 32), (84, 96, 116), (190, 36, 44)
CASUAL = Sitting(0.36, 0.14, 6, -1.3, tint=(1.04, 0.98, 0.9), smile=1, shirt=(150, 60, 50))


def passport(
    holder: Applicant,
    face: int = FACES[0],
    *,
    number: str | None = None,
    expires_in_days: int = 2000,
    blurred: bool = False,
) -> bytes:
    """A passport's photo page. Each has a new number, unless one is given."""
    number = number or f"X{secrets.randbelow(10**8):08}"
    expiry = datetime.now(UTC).date() + timedelta(expires_in_days)
    sex = {"female": "F", "male": "M"}.get(holder.gender or "", "X")
    page = _blank_page(face).copy()
    pen = ImageDraw.Draw(page)
    for x, y, label, value in (
        (520, 150, "Type", "P"),
        (720, 150, "Code", SPECIMEN_STATE),
        (1040, 150, "Passport No.", number),
        (520, 255, "Surname", holder.family_name),
        (520, 360, "Given names", holder.given_names),
        (520, 465, "Nationality", alpha_3(holder.nationality)),
        (1040, 465, "Date of birth", f"{holder.date_of_birth:%d %b %Y}"),
        (520, 570, "Sex", sex),
        (1040, 570, "Authority", "Specimen office"),
        (520, 675, "Date of issue", f"{expiry - timedelta(VALID_DAYS):%d %b %Y}"),
        (1040, 675, "Date of expiry", f"{expiry:%d %b %Y}"),
    ):
        text = printable(value).upper()
        pen.text((x, y), label, FAINT, font(23))
        pen.text((x, y + 30), text, INK, font(min(38, 1250 // max(len(text), 1)), BOLD))
    for row, line in enumerate(_machine_readable_zone(holder, number, sex, expiry)):
        for column, character in enumerate(line):
            page.paste(INK, (68 + column * MRZ_PITCH_PX, 868 + row * 76), _glyph(character))
    return _jpeg(page.filter(ImageFilter.GaussianBlur(9)) if blurred else page)


@cache
def selfie(face: int = FACES[0]) -> bytes:
    """The person in another pose, light and place than in the passport."""
    room = Image.new("RGB", (720, 960), (176, 164, 142))
    pen = ImageDraw.Draw(room)
    pen.rectangle((-10, 90, 190, 560), (226, 238, 246), (110, 92, 74), 14)
    pen.rectangle((560, 250, 730, 960), (98, 74, 56))
    room = room.filter(ImageFilter.GaussianBlur(9))
    person = draw_face(face, CASUAL).resize(room.size, Image.Resampling.LANCZOS)
    room.paste(person, mask=person)
    ImageDraw.Draw(room).text((360, 915), "SPECIMEN", "white", font(54, BOLD), "mm")
    return _jpeg(room)


@cache
def _blank_page(face: int) -> Image.Image:
    page = Image.new("RGB", PAGE_PX, (234, 238, 232))
    pen = ImageDraw.Draw(page)
    across = np.arange(0, PAGE_PX[0] + 10, 10)
    for y in range(0, 810, 16):
        wave = y + 14 * np.sin(across / 60 + y / 45)
        pen.line(list(zip(across.tolist(), wave.tolist(), strict=True)), (214, 226, 226), 2)
    pen.text((68, 48), "UTOPIA  PASSPORT", (36, 62, 110), font(54, BOLD))
    pen.text((1432, 48), "SPECIMEN", RED, font(54, BOLD), "ra")
    pen.text((68, 745), "Fictional. Not valid for travel.", RED, font(25))
    portrait = draw_face(face, Sitting()).resize((414, 552), Image.Resampling.LANCZOS)
    page.paste((246, 247, 250), (68, 160, 68 + 414, 160 + 552))
    page.paste(portrait, (68, 160), portrait)
    return page


@cache
def _glyph(character: str) -> Image.Image:
    """A character narrowed to the zone's fixed pitch, as a mask."""
    natural = max(MRZ_PITCH_PX, round(font(44).getlength(character)) + 3)
    mask = Image.new("L", (natural, 60))
    pen = ImageDraw.Draw(mask)
    pen.text((natural / 2, 46), character, 255, font(44), "ms", stroke_width=0.5)
    if character == "I":  # with serifs, as in OCR-B
        for y in (15, 44):
            pen.line((7, y, natural - 8, y), 255, 4)
    return mask.resize((MRZ_PITCH_PX, 60), Image.Resampling.LANCZOS)


def _machine_readable_zone(holder: Applicant, number: str, sex: str, expiry: date) -> list[str]:
    names = f"{_filled(holder.family_name)}<<{_filled(holder.given_names)}"
    document, born, expires, optional = (
        field + check_digit(field)
        for field in (
            f"{number:<<9}",
            f"{holder.date_of_birth:%y%m%d}",
            f"{expiry:%y%m%d}",
            "<" * 14,
        )
    )
    composite = check_digit(document + born + expires + optional)
    nationality = alpha_3(holder.nationality).replace("DEU", "D<<")
    return [
        f"P<{SPECIMEN_STATE}{names:<<39.39}",
        f"{document}{nationality}{born}{sex.replace('X', '<')}{expires}{optional}{composite}",
    ]


def _filled(name: str) -> str:
    return "<".join(re.findall("[A-Z]+", anyascii(name).upper().replace("'", "")))


def _jpeg(image: Image.Image) -> bytes:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=90)
    return file.getvalue()
