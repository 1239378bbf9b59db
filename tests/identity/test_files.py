"""Opening uploads, within limits, in decoders that can die."""

import asyncio
import io
import os
import re
import signal
import struct
import subprocess
import sys
import time
import zlib
from pathlib import Path

import numpy as np
import psutil
import pytest
from PIL import Image
from reportlab.pdfgen.canvas import Canvas

from kyc_documents.decoders import Decoders
from kyc_documents.errors import DecoderFault, Unreadable
from kyc_documents.limits import MAX_FILE_BYTES
from kyc_documents.pages import MAX_PAGES, Document
from kyc_shared.reasons import catalogue
from tests.identity.specimens import saved
from tests.support.stack import eventually

RED, WHITE = (0, 0, 255), (255, 255, 255)


def flag(size=(400, 200)):
    """White, with its top left quarter red."""
    image = Image.new("RGB", size, "white")
    image.paste("red", (0, 0, size[0] // 2, size[1] // 2))
    return image


def is_flag(pixels):
    quarters = pixels[
        len(pixels) // 4 :: len(pixels) // 2, pixels.shape[1] // 4 :: pixels.shape[1] // 2
    ]
    return np.allclose(quarters, [[RED, WHITE], [WHITE, WHITE]], atol=30)


def pdf(pages=1, rotation=0, **options):
    file = io.BytesIO()
    canvas = Canvas(file, (600, 800), **options)
    for _ in range(pages):
        canvas.setPageRotation(rotation)
        canvas.drawString(300, 500, "1,250")
        canvas.drawString(50, 500, "Net sales")
        canvas.showPage()
    canvas.save()
    return file.getvalue()


def png_that_claims(width, height):
    real = saved(flag(), "PNG")
    header = b"IHDR" + struct.pack("!II", width, height) + real[24:29]
    return real[:12] + header + struct.pack("!I", zlib.crc32(header)) + real[33:]


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "WEBP", "PDF"])
def test_each_type_opens(kind):
    assert is_flag(Document(saved(flag(), kind)).image(longest=400))


def test_heic_opens():
    assert is_flag(Document(Path(__file__).with_name("flag.heic").read_bytes()).image())


def test_a_48_megapixel_photo_is_turned_as_its_camera_says():
    exif = Image.Exif()
    exif[274] = 6
    lying = flag((600, 800)).rotate(90, expand=True).resize((8000, 6000), Image.Resampling.NEAREST)
    pixels = Document(saved(lying, exif=exif)).image()
    assert pixels.shape == (2000, 1500, 3)
    assert is_flag(pixels)


def test_transparency_is_paper():
    clear = Image.new("RGBA", (400, 200))
    clear.paste("red", (0, 0, 200, 100))
    assert is_flag(Document(saved(clear, "PNG")).image())


@pytest.mark.parametrize(
    ("make", "code"),
    [
        (lambda: b"", "file_type_unsupported"),
        (lambda: saved(flag(), "GIF"), "file_type_unsupported"),
        (lambda: pdf() + bytes(MAX_FILE_BYTES), "file_too_large"),
        (lambda: pdf(MAX_PAGES + 1), "file_too_many_pages"),
        (lambda: pdf(encrypt="secret"), "file_password_protected"),
        (lambda: pdf()[:300], "file_damaged"),
        (lambda: saved(flag())[:900], "file_damaged"),
        (lambda: png_that_claims(60_000, 60_000), "image_too_many_pixels"),
        (lambda: saved(flag((60, 40))), "image_too_small"),
    ],
)
def test_a_file_that_cannot_be_used_has_advice(make, code):
    with pytest.raises(Unreadable, match=code):
        Document(make()).image()
    assert catalogue()[code].advice


def test_words_are_ordered_by_their_place():
    assert [line.text for line in Document(pdf()).words().lines] == ["Net sales", "1,250"]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
def test_words_stand_where_a_viewer_shows_them(rotation):
    document = Document(pdf(rotation=rotation))
    ink = document.image(longest=800)[:, :, 0] < 128
    assert ink.any()
    for word in document.words().words:
        left, top, right, bottom = map(round, word.box)
        ink[top - 1 : bottom + 1, left - 1 : right + 1] = False
    assert not ink.any()


@pytest.mark.parametrize(
    ("limits", "call", "code"),
    [
        ({}, (os.abort,), "file_damaged"),
        ({"cpu_s": 0.5}, (re.match, "(a+)+$", "a" * 60 + "b"), "file_too_complex"),
        ({}, (bytearray, 3 * 2**30), "file_too_complex"),
    ],
)
async def test_a_crash_a_loop_or_a_bomb_costs_one_call(limits, call, code):
    async with Decoders(1, **limits) as decoders:
        failed, after = await asyncio.gather(
            decoders.run(*call), decoders.run(len, "four"), return_exceptions=True
        )
    assert (failed.reason_code, after) == (code, 4)


async def test_a_decoder_that_hangs_is_ended():
    async with Decoders(wall_s=0.3) as decoders:
        with pytest.raises(Unreadable, match="file_too_complex"):
            await decoders.run(time.sleep, 600)


async def test_a_decoder_killed_while_idle_is_not_blamed_on_the_next_file():
    async with Decoders(1) as decoders:
        first = await decoders.run(os.getpid)
        os.kill(first, signal.SIGKILL)
        assert await decoders.run(os.getpid) != first


async def test_a_decoder_has_no_secrets_and_repeats_no_text(monkeypatch):
    monkeypatch.setenv("KYC_MASTER_KEY", "secret")
    async with Decoders() as decoders:
        assert await decoders.run(os.getenv, "KYC_MASTER_KEY") is None
        with pytest.raises(DecoderFault, match=r"^ValueError at \w+\.py:\d+$"):
            await decoders.run(int, "Anna Eriksson")


def test_a_busy_decoder_dies_with_its_parent():
    program = """
import asyncio, os, time
from kyc_documents.decoders import Decoders
async def main():
    decoders = Decoders(1)
    pid = await decoders.run(os.getpid)
    asyncio.get_running_loop().call_later(0.1, lambda: print(pid, flush=True))
    await decoders.run(time.sleep, 600)
asyncio.run(main())
"""
    with subprocess.Popen([sys.executable, "-c", program], stdout=subprocess.PIPE) as parent:
        child = psutil.Process(int(parent.stdout.readline()))
        parent.kill()

    def is_gone():
        try:
            return child.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    assert eventually(is_gone)
