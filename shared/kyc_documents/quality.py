"""Says why a photo could not be read, so that its sender can take a better one."""

import cv2
import numpy as np

from kyc_documents.images import Pixels, grey, shrink

JUDGED_SIDE = 1000
MIN_LEGIBLE_SIDE = 400
DARK_LEVEL = 70  # of 255, for the brightest parts
MIN_CONTRAST = 40
MIN_SHARPNESS = 0.3


def fault_of(image: Pixels) -> str | None:
    """The reason code for what is wrong with the image, if anything is.

    Ask only after reading has failed: a poor photo that can be read needs no second try.
    """
    small = grey(shrink(image, JUDGED_SIDE))
    darkest, middle, brightest = np.percentile(small[::2, ::2], [0.2, 50, 99])
    if brightest < DARK_LEVEL:
        return "image_too_dark"
    if brightest - darkest < MIN_CONTRAST:
        return "image_washed_out" if middle > 200 else "image_blurred"
    if max(image.shape[:2]) < MIN_LEGIBLE_SIDE:
        return "image_too_small"
    return "image_blurred" if sharpness(small) < MIN_SHARPNESS else None


def sharpness(small: Pixels) -> float:
    """How much of their steepness the steepest edges lose to a slight blur, from 0 to 1.

    It is the worse of two directions, since a shaken camera blurs along only one.
    """
    sharp = cv2.GaussianBlur(small.astype(np.float32), (0, 0), 0.6)  # without the sensor's noise
    soft = cv2.GaussianBlur(sharp, (0, 0), 2)
    losses = []
    for axis in (0, 1):
        before, after = (
            np.percentile(abs(np.diff(each, axis=axis)), 99.7) for each in (sharp, soft)
        )
        losses.append(1 - float(after) / max(float(before), 1e-6))
    return min(losses)
