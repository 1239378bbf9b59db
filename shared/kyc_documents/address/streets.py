"""Compares the part of two addresses that comes before the city: flat, house and street."""

import re
from dataclasses import dataclass, field
from itertools import groupby, pairwise, product

from kyc_documents.address.blocks import is_aside
from kyc_documents.address.words import (
    MAX_JOINED,
    VOCABULARY,
    Word,
    entries,
    in_full_by_short_form,
    same,
    terms,
    word,
)

_IN_FULL = in_full_by_short_form(VOCABULARY["addresses"]["short_forms"])
_ORDINALS = {name: str(n) for n, name in enumerate(entries(VOCABULARY["addresses"]["ordinals"]), 1)}
_FILLER = "|".join(terms("addresses", "fillers"))
_NUMBER_NAME = "|".join(terms("addresses", "number_names"))
_ANNOUNCEMENT = re.compile(
    rf"(?i)\b(?:(?:{_NUMBER_NAME})\W*no\b|(?:house|plot|door)(?= ?\d)|n[°º])"
)
_INITIALS = re.compile(r"(?<![^\W\d])(?<!\d)(?:[^\W\d](?:\. ?| )){1,3}[^\W\d](?![\w-])\.?")
_WRAPPED = re.compile(r"(?i)(\d(?:st|nd|rd|th)|\b(?:sector|block|phase|no\.?))\n")
_PIECE = re.compile(
    r"(?i)(\d+)(st|nd|rd|th|er|eme|e(?= [eé]tage))(?![a-z])|\d+|#|[^\s\d#/()._:;\"–-]+"
)


@dataclass(frozen=True)
class Component:
    name: str
    read: str | None
    declared: str | None
    agrees: bool


@dataclass(frozen=True)
class Token:
    text: str
    word: Word
    segment: int  # commas and line ends part an address into segments
    is_ordinal: bool = False
    touches: bool = False  # no space parts it from the token before: the A of 12A or 12-A

    @property
    def is_number(self) -> bool:
        """Digits, or a letter that stands alone, as in Block C."""
        return self.word.in_full.isdigit() or len(self.word.in_full) == 1


@dataclass
class _Street:
    flat: list[Token] = field(default_factory=list)
    numbered: dict[str, list[Token]] = field(default_factory=dict)  # by floor, block, sector...
    rest: list[Token] = field(default_factory=list)
    all_numbers: list[Token] = field(default_factory=list)


def tokens_of(text: str, by_ocr: bool) -> list[Token]:
    tokens: list[Token] = []
    if by_ocr:
        text = re.sub(r"(?<=[A-Za-z])0(?=[A-Za-z])", "o", re.sub(r"(?<=\d)O(?=\d)", "0", text))
    text = re.sub(r"(?i)\b(de [ld]) ", r"\1'", text)  # the French post leaves apostrophes out
    text = re.sub(r"(?<=\d)\.?[º°ª]", " ", re.sub(r"(?i)\bc/(?!o\b)", "Calle ", text))  # Spanish
    for segment, part in enumerate(re.split(r"[,\n|•·]", _WRAPPED.sub(r"\1 ", text))):
        if is_aside(part) and not re.search(r"\d", part):
            continue
        part = re.sub(r"(?i)mahatma\s*gandhi", "MG", _ANNOUNCEMENT.sub(" ", part))
        part = _INITIALS.sub(lambda found: re.sub(r"\W", "", found[0]) + " ", part)
        for piece in _PIECE.finditer(part):
            touches = bool(part[: piece.start()].rstrip("-/")[-1:].strip())
            plain = word(piece[1] or piece[0], {}).plain
            is_ordinal = bool(piece[1]) or plain in _ORDINALS
            if piece[0] == "#":
                found = Word("#", "#", "hash")
            elif is_ordinal or plain.isdigit():
                found = word(_ORDINALS.get(plain) or plain.lstrip("0") or "0", {})
            else:
                found = word(piece[0], _IN_FULL)
                is_letter = len(plain) == 1 and (
                    touches or re.match(r"[-/]?\d", part[piece.end() :])
                )
                in_full = plain if is_letter else re.sub("str$", "strasse", found.in_full)
                found = found._replace(in_full=in_full)
            if found.plain and plain not in terms("addresses", "fillers"):
                tokens.append(Token(piece[0], found, segment, is_ordinal, touches))
    return tokens


def announces_flat(token: Token) -> bool:
    return token.word.plain in terms("addresses", "flats")


def names_part_of_house(token: Token) -> bool:
    return announces_flat(token) or token.word.in_full in terms("addresses", "dwellings")


def compare_streets(declared: list[Token], printed: list[Token], by_ocr: bool) -> list[Component]:
    ours, theirs = _parse(declared), _parse(printed)
    numbers_agree = _numbers_agree(ours, theirs)
    words_agree = _words_agree(ours.rest, theirs.rest, by_ocr)
    found = [Component("street", _words_shown(theirs), _words_shown(ours), words_agree)]
    if ours.flat and theirs.flat and _values(ours.flat) != _values(theirs.flat):
        return [Component("flat", _shown(theirs.flat), _shown(ours.flat), False), *found]
    if ours.all_numbers or theirs.all_numbers:
        shown = _shown(theirs.all_numbers), _shown(ours.all_numbers)
        found.insert(0, Component("house_and_flat", *shown, numbers_agree))
    return found


def _parse(tokens: list[Token]) -> _Street:
    # The sign in "Apt #12" adds nothing.
    tokens = tokens[:1] + [
        token for last, token in pairwise(tokens) if token.text != "#" or not announces_flat(last)
    ]
    street = _Street(all_numbers=[token for token in tokens if token.is_number])
    index = 0
    while index < len(tokens):
        token, number = tokens[index], _number_at(tokens, index + 1)
        label = token.word.in_full
        last = street.rest[-1] if street.rest and tokens[index - 1] is street.rest[-1] else None
        index += 1
        if label == "hash":
            # Before everything else, # marks a house (India); after the street, a flat (US).
            if street.rest and not street.flat:
                street.flat, index = number, index + len(number)
        elif announces_flat(token) and number:
            street.flat, index = street.flat + number, index + len(number)
        elif label not in terms("addresses", "numbered"):
            street.rest.append(token)
        elif last and last.segment == token.segment and _names_what_follows(last):
            street.numbered.setdefault(label, []).append(street.rest.pop())  # 2nd Floor, C Wing
        elif number and number[0].segment == token.segment and label not in ("main", "cross"):
            street.numbered.setdefault(label, []).extend(number)
            index += len(number)
        else:
            street.rest.append(token)
    return street


def _names_what_follows(token: Token) -> bool:
    return token.is_ordinal or (token.is_number and token.text.isalpha() and not token.touches)


def _number_at(tokens: list[Token], index: int) -> list[Token]:
    """The number that starts here, in all its pieces: 4, 4B, B-204."""
    number: list[Token] = []
    for token in tokens[index:]:
        if token.word.plain == "#" and not number:
            return []
        if not token.is_number and (number or len(token.word.plain) > 1):
            break
        if number and not token.touches:
            break
        number.append(token)
    return number


def _numbers_agree(ours: _Street, theirs: _Street) -> bool:
    """Every number must be on both, and in the same role: Flat 4 at 12 is not Flat 12 at 4."""
    shared = ours.numbered.keys() & theirs.numbered.keys()
    if any(_values(ours.numbered[key]) != _values(theirs.numbered[key]) for key in shared):
        return False
    if ours.numbered.keys() - shared and theirs.numbered.keys() - shared:
        return False  # Block 4 is not Sector 4

    def orders(street: _Street) -> list[list[str]]:
        """As printed, and with the flat first, which is how 4/12 gives it."""
        settled = {id(token) for key in shared for token in street.numbered[key]}
        others = [t for t in street.all_numbers if id(t) not in settled]
        flat_first = street.flat + [t for t in others if all(t is not f for f in street.flat)]
        return [_values(flat_first), _values(others)]

    (our_roles, our_print), (their_roles, their_print) = orders(ours), orders(theirs)
    labelled, unlabelled = (ours, theirs) if ours.flat else (theirs, ours)
    if our_roles == their_roles:
        # "Flat 12, High Street" lacks its house; "Flat 12, Lotus Towers" is "12 Lotus Towers".
        is_all = labelled.flat and len(labelled.flat) == len(our_roles) and not unlabelled.flat
        return not (is_all and _starts_with_street(unlabelled.rest))
    # "12 High Street 4B" is "12 High Street, Flat 4B"; but "12/4 High Street" is not Flat 4.
    ends_in_number = bool(unlabelled.rest) and unlabelled.rest[-1].is_number
    return our_print == their_print and not unlabelled.flat and ends_in_number


def _starts_with_street(tokens: list[Token]) -> bool:
    words = [token for token in tokens if not token.is_number]
    first = [token.word.in_full for token in words if token.segment == words[0].segment]
    return bool(first) and first[-1] in terms("addresses", "street_types")


def _words_agree(ours: list[Token], theirs: list[Token], by_ocr: bool) -> bool:
    """The street's words must all agree. One side may add a locality or a building's name."""
    our_words, their_words = ([t for t in side if not t.is_number] for side in (ours, theirs))
    matched: set[int] = set()
    sizes = sorted(product(range(1, MAX_JOINED + 1), repeat=2), key=sum)
    for our_size, their_size in sizes:
        for one, other in product(_runs(our_words, our_size), _runs(their_words, their_size)):
            both = {id(token) for token in one + other}
            if not both & matched and same([t.word for t in one], [t.word for t in other], by_ocr):
                matched |= both
    if not matched:
        return not our_words and not their_words
    extras = [_extra_words(side, matched) for side in (ours, theirs)]
    return None not in extras and not all(extras)


def _runs(tokens: list[Token], size: int) -> list[list[Token]]:
    return [tokens[start : start + size] for start in range(len(tokens) - size + 1)]


def _extra_words(tokens: list[Token], matched: set[int]) -> int | None:
    """How many words only this side has, or None if they make it another address."""
    extra = [t for t in tokens if not t.is_number and id(t) not in matched]
    if any(token.word.in_full in terms("addresses", "directions") for token in extra[:1]):
        return None
    if any(map(names_part_of_house, extra)):
        return None
    segments: list[list[Token]] = []
    for _, group in groupby(tokens, key=lambda token: token.segment):
        # A number that stands alone belongs to the street after it: "12, MG Road".
        if segments and all(token.is_number for token in segments[-1]):
            segments[-1] += group
        else:
            segments.append(list(group))
    # Without a house number, an unshared name before the street is the house's own.
    located = any(
        any(t.is_number for t in segment) and any(id(t) in matched for t in segment)
        for segment in segments
    )
    for segment in segments:
        agreed = [index for index, token in enumerate(segment) if id(token) in matched]
        unshared = [index for index, token in enumerate(segment) if token in extra]
        if unshared and segment[-1] in extra and _is_street_type(segment[-1]):
            return None  # a second street
        if unshared and agreed:
            extends = segment[unshared[0]].word.in_full in terms("addresses", "street_extensions")
            if unshared[0] < agreed[-1] or not _is_street_type(segment[agreed[-1]]) or extends:
                return None
        elif unshared and (not located or any(token.is_number for token in segment)):
            return None
        located |= bool(agreed)
    return len(extra)


def _is_street_type(token: Token) -> bool:
    return token.word.in_full in terms("addresses", "street_types")


def _values(tokens: list[Token]) -> list[str]:
    return [token.word.plain for token in tokens]


def _shown(tokens: list[Token]) -> str | None:
    text = "".join(
        (", " if not token.touches else "/" if token.text.isdigit() else "") + token.text
        for token in tokens
    )
    return text.lstrip(", /") or None


def _words_shown(street: _Street) -> str | None:
    return " ".join(token.text for token in street.rest if not token.is_number) or None
