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
_SPELT = re.compile(f"({'|'.join(sorted(_ENGLISH, key=len, reverse=True))})")
_READS_TWO_WAYS = re.compile("[jxwc]")
# A doubled letter, the glide in "ye", and an h that ends a word after a vowel.
_SILENT = re.compile(r"(.)(?=\1)|i+(?=e.)|(?<=..[aeiu])h$")
# Belarusian writes the endings -ov and -ev as -ou, -au and -eu; French and German as -off.
_SLAVIC_ENDING = re.compile("(?<=...)(?:([aoe])[uw]|([oe])ff)(?=n?a?$)")

_SOUNDS = bytes.maketrans(b"eiouSCJZzghpdv", b"aaaassssskkbtf")
_REPEAT = re.compile(rb"(.)(?=\1)")
_BONES = bytes.maketrans(b"qcgzpvd", b"kkksbft")
_VOWELS = bytes.maketrans(b"eiouy", b"aaaaa")
MIN_BONES = 3


def readings(word: str) -> tuple[str, ...]:
    """The one, two or three ways in which a word may be meant."""
    pieces = _SPELT.split(word)
    first = _read(pieces, _ENGLISH)
    found = [first]
    if _READS_TWO_WAYS.search(word):
        found.append(_read(pieces, _OTHER))
    if word.endswith(("u", "w", "ff", "una", "wna", "wa")):
        found.append(_read(_SPELT.split(_SLAVIC_ENDING.sub(r"\1\2v", word)), _ENGLISH))
    return (first,) if len(found) == 1 else tuple(dict.fromkeys(found))


def _read(pieces: list[str], sounds: dict[str, str]) -> str:
    return _SILENT.sub("", "".join(map(sounds.get, pieces, pieces)))


def sound(reading: str) -> bytes:
    """The pattern of a reading: every vowel is alike, and so are consonants that are confused."""
    return _REPEAT.sub(b"", reading.encode().translate(_SOUNDS)).removesuffix(b"a")


def consonants(sound: bytes) -> bytes:
    """What a script without vowels keeps of a sound."""
    return _REPEAT.sub(b"", sound.replace(b"a", b""))


def joint_key(letters: str) -> bytes:
    """The same for words run together as for the one word that they make.

    It leaves out what changes at a joint: Abd al Rahman, Abdul Rahman and Abdurrahman agree.
    """
    text = letters.encode()
    bones = _REPEAT.sub(b"", text.translate(_BONES, b"aeiouyhlwj"))
    return bones if len(bones) >= MIN_BONES else _REPEAT.sub(b"", text.translate(_VOWELS))
