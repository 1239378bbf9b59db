"""Fictional documents, and the ways in which people photograph them."""

import gzip
import io
import random
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import reportlab
import zxingcpp
from cryptography import x509
from cryptography.hazmat.primitives import hashes
from cryptography.hazmat.primitives.asymmetric import padding, rsa
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat
from PIL import Image, ImageDraw, ImageFont

from kyc_cli.samples import FACES, passport
from kyc_shared.application import Applicant
from tests.support.stack import application

PLAIN_FONT = Path(reportlab.__file__).parent / "fonts" / "Vera.ttf"
AADHAAR = "9999 4105 7058"  # fictional, with a right check digit
FAMILY = "OKONKWO|DE LA CRUZ|MUELLER|KOWALSKI|ODONOGHUE|NGUYEN|QUISPE|IYER|BJOERK|ZHOU|DIOP|KIM"
GIVEN = "ANNA MARIA|KOFI|OLIVIA|JOSE LUIS|WEI|XAVIER|ISOBEL|DMITRI|KAI|SIOBHAN|ODILE|VIKRAM"
STATES = ["D", "GBR", "IND", "USA", "NOR", "COD", "POL", "DOM", "ISL", "SGP", "BRA"]
FORMATS = ["TD3", "TD1", "TD3", "TD2", "MRV-A", "MRV-B"]


def digit(field):
    values = [0 if each == "<" else int(each, 36) for each in field]
    return str((7 * sum(values[::3]) + 3 * sum(values[1::3]) + sum(values[2::3])) % 10)


def zone(
    kind="TD3",
    family="ERIKSSON",
    given="ANNA MARIA",
    number="L898902C3",
    born="740812",
    expires="400415",
    state="UTO",
    optional="",
    code=None,
):
    name = f"{family}<<{given}".replace(" ", "<")
    number, born, expires = (each + digit(each) for each in (f"{number:<<9}", born, expires))
    state = f"{state:<<3}"
    if kind == "TD1":
        first = f"{code or 'ID'}{state}{number}{optional:<<15}"
        total = digit(first[5:] + born + expires + "<" * 11)
        return [first, f"{born}F{expires}{state}{'<' * 11}{total}", f"{name:<<30.30}"]
    width = 44 if kind in ("TD3", "MRV-A") else 36
    code = code or {"TD3": "P<", "TD2": "I<"}.get(kind, "V<")
    if kind == "TD3":
        optional = f"{optional:<<14}" + digit(optional)
    elif kind == "TD2":
        optional = f"{optional:<<7.7}"
    if kind in ("TD2", "TD3"):
        optional += digit(number + born + expires + optional)
    lines = (code + state + name, f"{number}{state}{born}F{expires}{optional}")
    return [line.ljust(width, "<")[:width] for line in lines]


def random_zone(chance: random.Random):
    def some(characters, count):
        return "".join(chance.choices(characters, k=count))

    def day():
        return f"{chance.randrange(100):02}{chance.randint(1, 12):02}{chance.randint(1, 28):02}"

    letters = chance.randint(0, 2)
    return zone(
        chance.choice(FORMATS),
        chance.choice(FAMILY.split("|")),
        chance.choice(GIVEN.split("|")),
        some("ABCDEFGHIJKLMNPRSTUVWXYZ", letters)
        + some("0123456789", chance.randint(8, 9) - letters),
        day(),
        day(),
        chance.choice(STATES),
        some("0123456789", chance.choice([0, 0, 7, 11])),
    )


def card(lines=(), printed=(), portrait=None, code=None, font=PLAIN_FONT):
    """A page with any of a zone, printed lines, a portrait and a barcode."""
    page = Image.new("RGB", (1400, 940), (226, 234, 228))
    pen = ImageDraw.Draw(page)
    for y in range(0, 940, 14):
        pen.line([(x, y + 9 * np.sin(x / 40 + y)) for x in range(0, 1410, 10)], (206, 218, 222), 2)
    pen.text((60, 30), "SPECIMEN", (170, 40, 40), ImageFont.truetype(PLAIN_FONT, 48))
    for row, text in enumerate(printed):
        pen.text((470, 120 + 66 * row), text, (20, 20, 30), ImageFont.truetype(PLAIN_FONT, 36))
    if portrait:
        page.paste(portrait.resize((360, 480)), (60, 120))
    if code:
        page.paste(code, (1340 - code.width, 900 - code.height))
    for row, line in enumerate(reversed(lines)):
        pitch = 1280 // len(line)
        face = ImageFont.truetype(font, round(pitch * 1.36))
        for column, character in enumerate(line):
            natural = max(pitch, round(face.getlength(character)) + 2)
            glyph = Image.new("L", (natural, 2 * pitch))
            ImageDraw.Draw(glyph).text((natural / 2, 1.5 * pitch), character, 255, face, "ms")
            place = 60 + column * pitch, round(890 - (2 + 1.9 * row) * pitch)
            page.paste((25, 25, 30), place, glyph.resize((pitch, 2 * pitch)))
    return page


def on_a_table(page, chance: random.Random, degrees=None, share=None, size=(2000, 1500)):
    """As a phone sees it: turned, in perspective, unevenly lit, soft and noisy."""
    noise = np.random.default_rng(chance.randrange(2**32))
    degrees = (
        chance.choice([0, 0, 90, 180, 270]) + chance.uniform(-20, 20)
        if degrees is None
        else degrees
    )
    turn = np.radians(degrees)
    spin = np.array([(np.cos(turn), np.sin(turn)), (-np.sin(turn), np.cos(turn))])
    source = np.float32([(0, 0), (page.width, 0), page.size, (0, page.height)])
    quad = (source - source.mean(axis=0) + noise.uniform(-0.04, 0.04, (4, 2)) * page.width) @ spin
    quad *= (share or chance.uniform(0.5, 0.95)) * (
        np.divide(size, 2) / abs(quad).max(axis=0)
    ).min()
    matrix = cv2.getPerspectiveTransform(source, np.float32(quad + np.divide(size, 2)))
    tone = chance.choice([(110, 75, 45), (40, 40, 44), (225, 222, 215), (150, 150, 160)])
    grain = cv2.resize(noise.normal(0, 9, (90, 6, 1)).astype(np.float32), size)[..., None]
    table = np.clip(np.float32(tone) + grain, 0, 255).astype(np.uint8)
    photo = cv2.warpPerspective(
        np.asarray(page), matrix, size, table, borderMode=cv2.BORDER_TRANSPARENT
    )
    light = cv2.resize(noise.uniform(0.6, 1.05, (2, 3)).astype(np.float32), size)[..., None]
    photo = cv2.GaussianBlur(photo, (0, 0), chance.uniform(0.5, 1.6)) * light
    photo += 4 * noise.standard_normal(light.shape, np.float32)
    return Image.fromarray(np.clip(photo, 0, 255).astype(np.uint8))


def saved(image, kind="JPEG", **options):
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def barcode(content, kind, scale):
    symbol = zxingcpp.create_barcode(content, getattr(zxingcpp.BarcodeFormat, kind))
    return Image.fromarray(np.array(zxingcpp.write_barcode_to_image(symbol, scale=scale)))


def licence_data(subfile="DL", **changes):
    elements = {
        "DAQ": "T64235789",
        "DCS": "ERIKSSON",
        "DAC": "ANNA",
        "DAD": "MARIA",
        "DBB": "08121974",
        "DBA": "04152040",
        "DBC": "2",
        "DAJ": "VA",
        "DCG": "USA",
    }
    body = "\n".join(code + value for code, value in (elements | changes).items() if value)
    return f"@\n\x1e\rANSI 636000100001{subfile}0031{len(body) + 3:04}{subfile}{body}\r".encode()


class Authority:
    """Signs Secure QR codes as UIDAI does, with a key of its own."""

    def __init__(self):
        self.key = rsa.generate_private_key(65537, 2048)
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "Specimen authority")])
        long_ago = datetime(2017, 1, 1, tzinfo=UTC), datetime(2020, 1, 1, tzinfo=UTC)
        draft = x509.CertificateBuilder(name, name, self.key.public_key(), 1, *long_ago)
        self.certificate = draft.sign(self.key, hashes.SHA256())
        self.public = self.key.public_key().public_bytes(
            Encoding.DER, PublicFormat.SubjectPublicKeyInfo
        )

    def code(self, face, name="Anna Maria Eriksson", born="12-08-1974", version="V2", alter=None):
        fields = [version, "2", f"{AADHAAR[-4:]}20190308114407437", name, born, "F", *[""] * 12]
        photo = saved(face.resize((60, 60)), "JPEG2000", no_jp2=True, quality_layers=[12])
        data = "\xff".join(fields if version else fields[1:]).encode("latin-1") + photo
        data += self.key.sign(data, padding.PKCS1v15(), hashes.SHA256())
        packed = gzip.compress(data.replace(*alter) if alter else data)
        return str(Decimal(int.from_bytes(packed)))


@cache
def portrait(face=FACES[0]):
    """A drawn face, cut from the sample passport."""
    return Image.open(io.BytesIO(passport(applicant(), face))).crop((68, 160, 482, 712))


def applicant(given_names="Anna Maria", family_name="Eriksson", born="1974-08-12"):
    declared = application(family_name, given_names, date_of_birth=born)
    return Applicant.model_validate(declared["applicant"])
