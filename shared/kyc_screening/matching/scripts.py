"""Turns a name in any script into lower-case Latin words."""

import re
import unicodedata
from functools import cache

from anyascii import anyascii

from kyc_screening.reference import rows

# Ends a word whose script does not show all of its vowels.
UNVOWELLED = "~"

_WORD = re.compile("[a-z0-9]+~?|,")
_SYLLABLE_SIGN = re.compile("[\u3400-\u9fff\uac00-\ud7a3]")  # Chinese and Korean
_ARABIC_WORD = re.compile("[\u0620-\u065f\u0670-\u06d3\u06d5]+")
_HEBREW_WORD = re.compile("[\u05b0-\u05ea]+")
_INDIC_WORD = re.compile("[\u0900-\u0d7f]+")
_ARABIC_FORMS = str.maketrans(
    "أإآٱىیئېےکةۀہھؤ", "اااايييييكههههو", "ـ" + "".join(map(chr, range(0x64B, 0x660)))
)
_ARABIC_LETTERS = str.maketrans(
    {"ا": "a", "و": "w", "ي": "y", "ع": "a", "ء": "", "ث": "th", "ذ": "z", "ظ": "z", "ج": "j"}
)
_HEBREW_LETTERS = str.maketrans({"א": "a", "ע": "a", "ו": "w", "ב": "b", "ח": "h", "כ": "k"})
# Letters that stand for a sound which their bare form would lose.
_CYRILLIC_LETTERS = str.maketrans({"ў": "u", "ё": "yo", "ј": "j", "ъ": ""})


def latin_words(name: str) -> list[str]:
    """A comma is kept, as a word of its own."""
    if not name.isascii():
        name = unicodedata.normalize("NFKC", name).lower().translate(_CYRILLIC_LETTERS)
        name = _SYLLABLE_SIGN.sub(r" \g<0> ", name.replace(UNVOWELLED, " "))
        name = _ARABIC_WORD.sub(lambda word: _arabic(word[0].translate(_ARABIC_FORMS)), name)
        name = _HEBREW_WORD.sub(lambda word: word[0].translate(_HEBREW_LETTERS) + UNVOWELLED, name)
        name = anyascii(_INDIC_WORD.sub(_indic, name))
    elif UNVOWELLED in name:
        name = name.replace(UNVOWELLED, " ")
    return _WORD.findall(name.lower().replace("'", "").replace("`", ""))


@cache
def _arabic_names() -> dict[str, str]:
    return {line[0]: line[1] for line in rows("arabic.txt")}


def _arabic(word: str) -> str:
    names = _arabic_names()
    if word in names:
        return names[word]
    for prefix in ("عبد", "ابو", "ال"):
        if word.startswith(prefix) and len(prefix) + 2 < len(word) < 20:
            return f"{names[prefix]} {_arabic(word.removeprefix(prefix))}"
    return word.translate(_ARABIC_LETTERS) + UNVOWELLED


def _indic(word: re.Match[str]) -> str:
    """A consonant carries an `a`, unless a sign replaces it or the word ends there."""
    latin, carries_a = "", False
    for letter in word[0]:
        name = unicodedata.name(letter, "")
        if "NUKTA" in name:
            continue
        if carries_a and "VOWEL SIGN" not in name and "VIRAMA" not in name:
            latin += "a"
        if "ANUSVARA" in name or "BINDU" in name:
            sound = "n"
        else:
            spelt = name.rpartition(" ")[2]
            sound = {"CA": "ch", "CHA": "ch", "SHA": "sh", "SSA": "sh"}.get(spelt, anyascii(letter))
        latin += sound
        carries_a = "LETTER" in name and sound[-1:] not in "aeiou"
    return latin + UNVOWELLED
