"""Runs RapidOCR's PP-OCR models directly, and only on what is asked for."""

import importlib.util
from functools import cache
from pathlib import Path
from typing import Any

import cv2
from numpy.typing import NDArray

from kyc_documents.errors import DecoderFault
from kyc_documents.images import Pixels
from kyc_documents.networks import load_network

LINE_HEIGHT = 48  # of the strips that the recogniser takes
STEP = 8  # it gives one set of probabilities for every so many pixels along a strip

_FILES = {
    "detect": "PP-OCRv6_det_small.onnx",
    "recognise": "PP-OCRv6_rec_small.onnx",
    "orient": "ch_ppocr_mobile_v2.0_cls_mobile.onnx",
}

Scores = NDArray[Any]


@cache
def _model_path(job: str) -> Path:
    package = importlib.util.find_spec("rapidocr")
    path = Path(package.origin or "").with_name("models") / _FILES[job] if package else None
    if path is None or not path.exists():
        raise DecoderFault(f"The rapidocr package lacks {_FILES[job]}.")
    return path


def _run(job: str, image: Pixels) -> Scores:
    if image.ndim == 2:
        image = cv2.cvtColor(image, cv2.COLOR_GRAY2BGR)
    blob = cv2.dnn.blobFromImage(image, 1 / 127.5, mean=(127.5, 127.5, 127.5))
    scores: Scores = load_network(_model_path(job)).run(None, {"x": blob})[0][0]
    return scores


@cache
def alphabet() -> list[str]:
    """The character for each of the recogniser's columns. The first means none."""
    listed = load_network(_model_path("recognise")).get_modelmeta().custom_metadata_map["character"]
    return ["", *listed.removesuffix("\n").split("\n"), " "]


def text_map(image: Pixels) -> Scores:
    """For each pixel, the chance that it is the core of a line. Sides are multiples of 32."""
    scores: Scores = _run("detect", image)[0]
    return scores


def character_scores(strip: Pixels) -> Scores:
    """For each step along a strip, the chance of each character of the alphabet."""
    return _run("recognise", strip)


def upside_down(strip: Pixels) -> float:
    """The chance that a strip of 192 by 48 pixels is upside down."""
    return float(_run("orient", strip)[1])
