"""Draws the face of a person who does not exist.

A number fixes the features. They are painted flat and given a relief, so that one face can be
turned and lit in different ways, as in two photographs.
"""

import random
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

WIDTH, HEIGHT = 360, 480
UNIT_PX = 100  # about half the width of a head
Plane = NDArray[Any]
Colour = tuple[float, float, float]

SKINS = ((244, 208, 182), (230, 184, 150), (204, 152, 114), (168, 116, 82), (128, 86, 62))
HAIRS = ((24, 20, 20), (62, 40, 28), (112, 70, 36), (186, 146, 84), (150, 148, 146), (132, 58, 30))
IRISES = ((52, 32, 20), (92, 60, 30), (70, 104, 132), (78, 104, 72))

# A face model finds any two drawn faces much alike. These are the ones that it tells apart best.
FACES = (193, 153, 184, 156, 105, 81, 58, 9)

# Measured in UNIT_PX from the point between the eyes; y grows downwards.
_X, _Y = np.meshgrid(
    (np.arange(WIDTH, dtype=np.float32) - WIDTH / 2) / UNIT_PX,
    (np.arange(HEIGHT, dtype=np.float32) - 205) / UNIT_PX,
)
_SIDE = np.abs(_X)


@dataclass(frozen=True)
class Sitting:
    """What differs between two pictures of one person."""

    turn: float = 0  # to one side, in radians
    nod: float = 0  # downwards, in radians
    tilt_degrees: float = 0
    light_from: float = 0  # -1 is the left, 1 the right
    tint: Colour = (1, 1, 1)
    smile: float = 0
    shirt: Colour = (50, 58, 78)


def draw_face(number: int, sitting: Sitting) -> Image.Image:
    """Head and shoulders, on a transparent ground."""
    head = _Head(number, sitting)
    lit = head.paint * _light(head.relief, sitting.light_from)[..., None] * sitting.tint
    picture = np.dstack([lit, head.cover * 255]).clip(0, 255).astype(np.uint8)
    # Turning moves each point sideways in proportion to how far it stands out.
    relief = cv2.GaussianBlur(head.relief, (0, 0), 8)
    from_x = ((_X - _X.min() - relief * sitting.turn) * UNIT_PX).astype(np.float32)
    from_y = ((_Y - _Y.min() - relief * sitting.nod) * UNIT_PX).astype(np.float32)
    turned = cv2.remap(picture, from_x, from_y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    tilt = cv2.getRotationMatrix2D((WIDTH / 2, HEIGHT * 0.7), sitting.tilt_degrees, 1)
    return Image.fromarray(
        cv2.warpAffine(turned, tilt, (WIDTH, HEIGHT), borderMode=cv2.BORDER_REPLICATE)
    )


class _Head:
    def __init__(self, number: int, sitting: Sitting) -> None:
        self._chance = chance = random.Random(number)
        self.between = chance.uniform
        self.skin = np.array(chance.choice(SKINS), np.float32)
        self.hair = np.array(chance.choice(HAIRS), np.float32)
        self.paint = np.zeros((HEIGHT, WIDTH, 3), np.float32) + self.hair
        self.cover = np.zeros((HEIGHT, WIDTH), np.float32)
        self.half_width, self.chin = self.between(0.84, 1.06), self.between(1.3, 1.62)
        self.eye_x = self.between(0.34, 0.46)
        self.nose_y = self.chin * self.between(0.36, 0.48)
        self.mouth_y = self.nose_y + self.between(0.24, 0.38)
        self.long_hair = chance.random() < 0.5
        self._outline(sitting.shirt)
        self._eyes(sitting.smile)
        self._brows(sitting.smile)
        self._nose()
        self._mouth(sitting.smile)
        self._hair()

    def _lay(self, shape: Plane, colour: Plane | Colour, strength: float = 1) -> None:
        rows = np.flatnonzero(shape.max(axis=1) > 0.01)
        amount = shape[rows, :, None] * strength
        self.paint[rows] += (np.asarray(colour, np.float32) - self.paint[rows]) * amount
        self.cover = np.maximum(self.cover, shape * strength)

    def _outline(self, shirt: Colour) -> None:
        width, chin = self.half_width, self.chin
        if self.long_hair:
            self._lay(_oval(_X, _Y - 0.3, width + 0.3, 1.85, power=2.8), self.hair * 0.8)
        self._lay(_oval(_X, _Y + 0.35, width + 0.08, 0.95), self.hair * 0.8)
        self._lay(_oval(_X, _Y - 3.1, 1.95, 1.3, power=2.6), shirt)
        self._lay(_oval(_X, _Y - 1.3, width * 0.58, 0.95, power=3), self.skin * 0.76)
        self._lay(_oval(_SIDE - width, _Y - 0.25, 0.13, 0.3), self.skin * 0.86)
        jaw = self.between(1.7, 2.9)
        below = (_SIDE / width) ** jaw + (np.abs(_Y) / chin) ** jaw
        reach = np.where(_Y > 0, below, (_X / width) ** 2 + (_Y / 1.35) ** 2)
        self.face = _edge(1 - reach, 0.05)
        self._lay(self.face, self.skin)
        self.relief: Plane = 0.6 * np.sqrt(np.clip(1.02 - reach, 0, 1))
        cheek = _spot(_SIDE - self.between(0.45, 0.62), _Y - self.between(0.35, 0.6), 0.24, 0.22)
        self.relief += cheek * self.between(0, 0.12) + _spot(_X, _Y - chin + 0.25, 0.3, 0.16) * 0.08
        self._lay(cheek * self.face, (205, 105, 95), self.between(0, 0.3))

    def _eyes(self, smile: float) -> None:
        across, half = _SIDE - self.eye_x, self.between(0.14, 0.21)
        opening = self.between(0.05, 0.09) * (1 - smile * 0.25)
        down = _Y + across * self.between(-0.15, 0.25)
        socket = _spot(across, down + 0.03, 0.24, 0.15)
        self.relief -= socket * self.between(0.03, 0.12)
        self._lay(socket, self.skin * 0.5, self.between(0.15, 0.7))
        lid = opening * (1 - (across / half) ** 2)
        near = _edge(half * 1.12 - np.abs(across), 0.03)
        crease = _line(down + lid + self.between(0.03, 0.08), 0.013) * near
        self._lay(crease, self.skin * 0.45, self.between(0.1, 0.8))
        bag = _line(down - lid - self.between(0.07, 0.13), 0.025) * near
        self._lay(bag, self.skin * 0.55, self.between(0, 0.6))
        eye = _edge(lid + down, 0.015) * _edge(lid * 0.75 - down, 0.015)
        self._lay(eye, (222, 214, 208))
        self._lay(eye * _oval(across, _Y + 0.012, 0.078, 0.078), self._chance.choice(IRISES))
        self._lay(eye * _oval(across, _Y + 0.012, 0.034, 0.034), (10, 8, 8))
        self._lay(_line(down + lid, self.between(0.012, 0.026)) * near, (26, 18, 16), 0.95)
        self._lay(_spot(np.abs(_X - 0.025) - self.eye_x, _Y + 0.025, 0.014, 0.014), (255,) * 3)

    def _brows(self, smile: float) -> None:
        across, half = _SIDE - self.eye_x - 0.02, self.between(0.2, 0.32)
        curve = self.between(0.16, 0.34) + smile * 0.05 + across * self.between(-0.15, 0.28)
        curve -= across**2 * self.between(0.1, 1.3)
        thickness = self.between(0.022, 0.07) * np.clip(1 - across * 1.6, 0.3, 1.3)
        brow = _edge(thickness - np.abs(_Y + curve), 0.035) * _edge(half - np.abs(across), 0.08)
        self._lay(brow, self.hair * 0.6, self.between(0.6, 0.95))

    def _nose(self) -> None:
        tip, half = self.nose_y, self.between(0.13, 0.26)
        along = np.clip((_Y + 0.15) / (tip + 0.05), 0, 1) * _edge(tip - _Y, 0.14)
        self.relief += _line(_X, self.between(0.07, 0.14)) * along * self.between(0.1, 0.22)
        self.relief += _spot(_SIDE - half * 0.7, _Y - tip + 0.07, 0.08, 0.08) * 0.07
        rise = self.between(-0.01, 0.05)
        self._lay(_spot(_X, _Y - tip - 0.03, half, 0.05), self.skin * 0.5, 0.6)
        nostril = _spot(_SIDE - half * 0.55, _Y - tip + rise, half * 0.3, self.between(0.02, 0.04))
        self._lay(nostril, self.skin * 0.15)
        self._lay(_spot(_SIDE - half - 0.02, _Y - tip + 0.07, 0.025, 0.08), self.skin * 0.5, 0.7)
        fold = _line(_SIDE - half - 0.05 - (_Y - tip + 0.05) * self.between(0.35, 0.8), 0.035)
        self._lay(fold * _line(_Y - tip - 0.15, 0.2), self.skin * 0.55, self.between(0, 0.7))

    def _mouth(self, smile: float) -> None:
        half = self.between(0.24, 0.42) * (1 + smile * 0.25)
        down = _Y - self.mouth_y + _X**2 * (self.between(-0.15, 0.25) + smile * 0.5)
        if not self.long_hair and self._chance.random() < 0.5:
            jaw = _edge(_Y - self.nose_y - 0.1 + _X**2 * 0.35, 0.15) * self.face
            self._lay(jaw, self.hair * 0.8, self.between(0.25, 0.8))
        fullness = np.clip(1 - (_X / half) ** 2, -1, 1)
        upper = self.between(0.03, 0.11) * fullness - _line(_X, 0.04) * 0.02
        parted = smile * 0.085 * fullness
        lower = self.between(0.05, 0.15) * fullness + parted * 0.8
        lip = self.skin * (0.84, self.between(0.45, 0.68), self.between(0.55, 0.7))
        self._lay(_edge(upper + down, 0.025) * _edge(lower - down, 0.025), lip)
        if smile:
            self._lay(_edge(down, 0.015) * _edge(parted - down, 0.015), (238, 232, 222))
        self._lay(_line(down, 0.014) * _edge(half + 0.02 - _SIDE, 0.04), self.skin * 0.2, 0.9)
        self._lay(_spot(_X, down - lower - 0.07, half * 0.6, 0.045), self.skin * 0.55, 0.5)
        self.relief += _spot(_X, down - 0.05, half, 0.09) * 0.04

    def _hair(self) -> None:
        parting = self.between(-0.4, 0.4)
        hairline = -self.between(0.7, 1.05) + (_X - parting * 0.3) ** 4 * self.between(0.5, 0.9)
        cap = _oval(_X, _Y + 0.35, self.half_width + 0.12, self.between(1.1, 1.3), power=2.3)
        hair = cap * _edge(np.minimum(hairline, 0.05) - _Y, 0.08)
        strands = np.sin(np.arctan2(_X - parting, _Y + 1.7) * 70) * 0.5 + 0.5
        self._lay(hair, self.hair)
        self._lay(hair * strands, self.hair * 0.6, 0.5)


def _light(relief: Plane, side: float) -> Plane:
    slope_y, slope_x = np.gradient(cv2.GaussianBlur(relief, (0, 0), 2.5) * UNIT_PX)
    facing = (1 - slope_x * side * 0.5 + slope_y * 0.35) / np.sqrt(1 + slope_x**2 + slope_y**2)
    lit: Plane = 0.5 + 0.5 * np.clip(facing, 0, 1.1)
    return lit


def _edge(inside: Plane, softness: float) -> Plane:
    """1 where `inside` is positive and 0 where it is negative, with a soft border."""
    edge: Plane = np.clip(inside / softness + 0.5, 0, 1)
    return edge


def _oval(x: Plane, y: Plane, half_width: float, half_height: float, power: float = 2) -> Plane:
    reach = np.abs(x / half_width) ** power + np.abs(y / half_height) ** power
    return _edge(1 - reach, 0.04 / min(half_width, half_height))


def _line(distance: Plane, thickness: float) -> Plane:
    faded: Plane = np.exp(-np.minimum((distance / thickness) ** 2, 20))
    return faded


def _spot(x: Plane, y: Plane, half_width: float, half_height: float) -> Plane:
    return _line(x, half_width) * _line(y, half_height)
