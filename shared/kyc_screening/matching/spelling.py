"""General spelling rules, which bring different romanisations of a word to one form.

In a reading, a capital stands for one sound: S for sh, C for ch, J for zh or j, Z for ts.
"""

import re

_COMMON = {
    **dict.fromkeys(("shch", "sch", "sh", "sz"), "S"),
    **dict.fromkeys(("tsch", "tch", "cz"), "C"),
    **dict.fromkeys(("dzh", "dzj", "zh", "dj"), "J"),
    **dict.fromkeys(("ts", "tz"), "Z"),
    "kh": "h",
    "gh": "g",
    "ph": "f",
    "th": "t",
    "dh": "d",
    "bh": "b",
    "ck": "k",
    "q": "k",
    "ee": "i",
    "oo": "u",
    "ou": "u",
    "y": "i",
}
# Five letters are read one way in English, and another in much of Europe, Africa and Asia.
_ENGLISH = _COMMON | {"j": "J", "ch": "C", "x": "ks", "w": "v", "c": "k", "ce": "se", "ci": "si"}
_OTHER = _COMMON | {"j": "i", "ch": "h", "x": "h", "w": "u", "c": "Z", "ce": "Ze", "ci": "Zi"}
_ENGLISH["ji"] = _OTHER["ji"] = "Ji"
_SPELT = re.compile(f"({'|'.join(sorted(_ENGLISH, key=len, reverse=True))})")
_READS_TWO_WAYS = re.compile("[jxwc]")
_DOUBLE = re.compile(r"(.)\1")
_GLIDE = re.compile("ie(?=.)")
# Belarusian writes the endings -ov and -ev as -ou, -au and -eu; French and German as -off.
_SLAVIC_ENDING = re.compile("(?<=...)(?:([aoe])[uw]|([oe])ff)(?=n?a?$)")
_SLAVIC_ENDINGS = ("ou", "au", "eu", "w", "ff", "una", "wna", "wa")

_SOUNDS = bytes.maketrans(b"eiouSCJZzghpdv", b"aaaassssskkbtf")
_JOINT_SOUNDS = bytes.maketrans(b"eiouyqcgzpd", b"aaaaakkksbt")
_REPEAT = re.compile(rb"(.)(?=\1)")


def readings(word: str) -> tuple[str, ...]:
    """The one, two or three ways in which a word may be meant."""
    pieces = _SPELT.split(word)
    found: tuple[str, ...] = (_read(pieces, _ENGLISH),)
    if len(pieces) > 1 and _READS_TWO_WAYS.search(word):
        found = _with(found, _read(pieces, _OTHER))
    if word.endswith(_SLAVIC_ENDINGS):
        return _with(found, _read(_SPELT.split(_SLAVIC_ENDING.sub(r"\1\2v", word)), _ENGLISH))
    return found


def _with(found: tuple[str, ...], reading: str) -> tuple[str, ...]:
    return found if reading in found else (*found, reading)


def _read(pieces: list[str], sounds: dict[str, str]) -> str:
    """Doubled letters are single, "ye" is "e", and an h after the last vowel is silent."""
    reading = "".join([sounds.get(one, one) for one in pieces]) if len(pieces) > 1 else pieces[0]
    while double := _DOUBLE.search(reading):
        reading = reading.replace(double[0], double[1])
    if "ie" in reading:
        reading = _GLIDE.sub("e", reading)
    return reading[:-1] if reading.endswith(("ah", "eh", "ih", "uh"), 2) else reading


def sound(reading: str) -> bytes:
    """The pattern of a reading: every vowel is alike, and so are consonants that are confused."""
    pattern = reading.encode().translate(_SOUNDS)
    return pattern.replace(b"aa", b"a").replace(b"aa", b"a").removesuffix(b"a")


def consonants(sound: bytes) -> bytes:
    """What a script without vowels keeps of a sound."""
    return _REPEAT.sub(b"", sound.replace(b"a", b""))


def joint_key(letters: str) -> bytes:
    """The same for words run together as for the one word that they make.

    It leaves out what changes at a joint: Abd al Rahman, Abdul Rahman and Abdurrahman agree.
    """
    if len(letters) < 6:
        return letters.encode()  # too many short words are alike
    pattern = letters.encode().translate(_JOINT_SOUNDS, b"h").replace(b"ll", b"l")
    pattern = pattern.replace(b"al", b"a").replace(b"aa", b"a").replace(b"aa", b"a")
    return pattern.replace(b"rr", b"r").replace(b"ss", b"s").replace(b"tt", b"t").removesuffix(b"a")
