"""Takes the portrait from a document and the face from a selfie, and compares them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from kyc_documents.errors import Unreadable
from kyc_documents.identity.faces import (
    MIN_FACE_PIXELS,
    SURE_SCORE,
    Face,
    FaceModels,
    Sighting,
    describe,
    find_faces,
    sameness,
)
from kyc_documents.images import Pixels, sides
from kyc_documents.ocr import along, find_lines
from kyc_documents.outline import flatten
from kyc_documents.pages import Document
from kyc_documents.quality import fault_of

SELFIE_SIDE = 1280
TURNS = (0, 90, 270, 180)
SAME_PICTURE = 0.972
MAY_BE_A_COPY = 0.6  # no copy scores less than this against its original
ANOTHER_PERSON = 0.2
MIN_LINES_OF_A_DOCUMENT = 4


@dataclass(frozen=True)
class Subject:
    face: Face
    sighting: Sighting
    doubts: tuple[str, ...] = ()  # reason codes


class Comparison(NamedTuple):
    similarity: float
    doubts: tuple[str, ...]


def portrait_in(page: Pixels, models: FaceModels) -> Subject | None:
    """The largest face. A smaller copy of it is usual, but another person's face is not."""
    sightings = find_faces(page, models, (640, 1120, 256), TURNS)
    if not sightings or sightings[0].width < MIN_FACE_PIXELS:
        return None
    face = describe(page, sightings[0], models)
    clear = [
        s for s in sightings[1:4] if s.score >= SURE_SCORE and s.width >= 1.5 * MIN_FACE_PIXELS
    ]
    crowded = any(describe(page, each, models).similarity(face) < ANOTHER_PERSON for each in clear)
    return Subject(face, sightings[0], ("document_several_faces",) if crowded else ())


def selfie_in(image: Pixels, models: FaceModels) -> Subject:
    """The one face in a selfie. Raises `Unreadable` if there is none, or more."""
    sightings = find_faces(image, models, (480, 224), TURNS)
    if not sightings:
        raise Unreadable(fault_of(image) or "selfie_no_face")
    if len(sightings) > 1:
        raise Unreadable("selfie_several_faces")
    (sighting,) = sightings
    if sighting.width < MIN_FACE_PIXELS:
        raise Unreadable("selfie_face_too_small")
    doubts = ("selfie_is_document",) if _is_on_a_document(image, sighting) else ()
    return Subject(describe(image, sighting, models), sighting, doubts)


def compare(portrait: Subject, selfie: Subject) -> Comparison:
    similarity = portrait.face.similarity(selfie.face)
    is_copy = similarity >= MAY_BE_A_COPY and sameness(portrait.face, selfie.face) >= SAME_PICTURE
    copy = ("selfie_copies_portrait",) if is_copy else ()
    return Comparison(similarity, portrait.doubts + (selfie.doubts or copy))


def portrait_of_file(content: bytes, models: FaceModels) -> Subject:
    document = Document(content)
    for number in document.page_numbers[:2]:
        image = document.image(number)
        flat = flatten(image)
        # The outline may be of the portrait's own frame, or cut through it.
        for view in (image,) if flat is image else (flat, image):
            if portrait := portrait_in(view, models):
                return portrait
    raise Unreadable(fault_of(document.image()) or "portrait_not_found")


def selfie_of_file(content: bytes, models: FaceModels) -> Subject:
    return selfie_in(Document(content).image(longest=SELFIE_SIDE), models)


def _is_on_a_document(image: Pixels, sighting: Sighting) -> bool:
    """Whether lines of small print stand beside the face, as they do beside a portrait."""
    if sighting.width > 0.3 * max(image.shape):
        return False
    turn = np.radians(sighting.degrees)
    axes = np.array([(np.cos(turn), np.sin(turn)), (-np.sin(turn), np.cos(turn))])
    beside = 0
    for quad in find_lines(image, 480):
        width, height = sides(along(quad, sighting.degrees))
        across, down = abs(axes @ (quad.mean(axis=0) - sighting.outline.mean(axis=0)))
        near = across < 6 * sighting.width and down < 2.5 * sighting.width
        beside += near and width > 2.5 * height and height < 0.5 * sighting.width
    return beside >= MIN_LINES_OF_A_DOCUMENT
