"""Compares a printed address with a declared one: postcode, city, region, numbers and street."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

from kyc_documents.address import countries, streets
from kyc_documents.address.streets import Component, Token, tokens_of
from kyc_documents.address.words import MAX_JOINED, folded, same, squeezed, unconfused, word

MAX_FLAT_WORDS = 3  # Ground Floor Flat


@dataclass(frozen=True)
class Address:
    lines: tuple[str, ...]
    city: str
    region: str | None
    postal_code: str | None
    country: str

    def __str__(self) -> str:
        return ", ".join(filter(None, (*self.lines, self.city, self.region, self.postal_code)))


def compare_address(declared: Address, printed: Sequence[str], by_ocr: bool) -> list[Component]:
    """The address is the declared one only if every component agrees."""
    text, postcode = _take_postcode(declared, "\n".join(printed), by_ocr)
    street, city, beyond = _split_at_city(declared, tokens_of(text, by_ocr), by_ocr)
    ours = _declared_street(declared)
    if not street:
        street, beyond = beyond, []  # some countries write the city first
    if postcode and any(_is_like(token, postcode) for token in beyond):
        postcode = replace(postcode, agrees=False)  # the town has a postcode of its own
    found = [
        *streets.compare_streets(ours, street + _flat_in(beyond), by_ocr),
        Component("city", _shown(city), declared.city, bool(city)),
        postcode,
        _compare_region(declared, beyond),
    ]
    return [each for each in found if each]


def _declared_street(declared: Address) -> list[Token]:
    """The declared lines, less the city and postcode that people often type there as well."""
    lines = "\n".join(declared.lines)
    rest, repeated = _take_postcode(declared, lines, False)
    is_repeated = repeated and repeated.agrees and not rest.startswith(",")
    tokens = tokens_of(rest if is_repeated else lines, False)
    before, city, after = _split_at_city(declared, tokens, False)
    stands_alone = city and before and before[-1].segment != city[0].segment
    if stands_alone and not any(t.is_number or t.segment == city[-1].segment for t in after):
        return before
    return tokens


def _is_like(token: Token, postcode: Component) -> bool:
    return token.text.isdigit() and len(token.text) == len(squeezed(postcode.declared or ""))


def _take_postcode(declared: Address, text: str, by_ocr: bool) -> tuple[str, Component | None]:
    """The text without its postcode, and whether that is the declared one."""
    if not declared.postal_code:
        return text, None
    code = squeezed(declared.postal_code)
    # The four digits that follow a ZIP code are optional, but must agree if both give them.
    code, extra = (code[:5], code[5:]) if declared.country == "US" else (code, "")
    alike = {"0": "[0o]", "o": "[0o]", "1": "[1il]", "i": "[1il]", "l": "[1il]"} if by_ocr else {}
    spelt = r"[\s-]?".join(alike.get(character, character) for character in code)
    tail = r"(?:[ -]*(?P<extra>\d{4}))?" if declared.country == "US" else "(?P<extra>)"
    label = r"(?:\b(?:pin ?(?:code)?|post(?:al)? ?code|zip)\W*|\b[a-z]{1,2}-)?"
    exact = list(re.finditer(rf"(?i){label}(?<!\d)(?P<code>{spelt}{tail})(?!\d)", text))
    pattern = countries.postcode_pattern(declared.country)
    # A match at the very start is a house number.
    others = [m for m in pattern.finditer(_upper(text)) if m.start()] if pattern else []
    if exact:
        match = exact[-1]
        agrees = not (extra and match["extra"]) or unconfused(extra) == unconfused(match["extra"])
        # A different postcode at the end of a later line is the real one, or a second address.
        agrees &= not any(other.start() >= match.end() for other in others)
        read = match["code"]
    elif others:
        match, agrees, read = others[-1], False, others[-1][0]
    else:
        return text, Component("postal_code", None, declared.postal_code, False)
    rest = f"{text[: match.start()]},{text[match.end() :]}"
    return rest, Component("postal_code", read, declared.postal_code, agrees)


def _split_at_city(
    declared: Address, tokens: list[Token], by_ocr: bool
) -> tuple[list[Token], list[Token], list[Token]]:
    """What stands before the city's name, the name, and what follows it."""
    names = [[word(name, {})] for name in countries.names_of(declared.country, declared.city)]
    names.append([token.word for token in tokens_of(declared.city, False)])
    spans = [
        (start, end)
        for start in range(len(tokens))
        for end in range(min(start + MAX_JOINED + 2, len(tokens)), start, -1)
        if any(same([t.word for t in tokens[start:end]], name, by_ocr) for name in names)
    ]
    if not spans:
        return tokens, [], []
    # The last, since a street may be named after the city; but in "New York, New York" and
    # "Delhi" of "New Delhi", the earliest that runs into it.
    start, end = spans[-1]
    for earlier_start, earlier_end in reversed(spans):
        if earlier_end >= start and (earlier_end > start or _may_repeat(declared)):
            start, end = earlier_start, earlier_end
    return tokens[:start], tokens[start:end], tokens[end:]


def _may_repeat(declared: Address) -> bool:
    """Whether a region has the city's name."""
    return countries.region_key(declared.country, declared.city) is not None


def _flat_in(tokens: list[Token]) -> list[Token]:
    """A flat may be printed last of all. Any other word after the city is a county or country."""
    segments = {
        one.segment
        for one, after in pairwise(tokens)
        if streets.announces_flat(one) and after.is_number
    }
    # Without a number, a longer line may be a sentence that only mentions a unit or an app.
    sizes = Counter(token.segment for token in tokens)
    segments |= {
        token.segment
        for token in tokens
        if streets.names_part_of_house(token)
        and sizes[token.segment] <= MAX_FLAT_WORDS
        and len(token.text) > 2  # FL is Florida, and RM is Rome
    }
    return [token for token in tokens if token.segment in segments]


def _compare_region(declared: Address, beyond: list[Token]) -> Component | None:
    """A region is often left out, since the postcode implies it. It may not contradict."""
    ours = countries.region_key(declared.country, declared.region or "")
    regions = countries.region_names(declared.country)
    printed = {
        regions[name]: _shown(beyond[:end]) or name
        for end in range(1, min(len(beyond), MAX_JOINED) + 1)
        if (name := "".join(token.word.plain for token in beyond[:end])) in regions
    }
    if not ours or not printed:
        return None
    return Component(
        "region", printed.get(ours, min(printed.values())), declared.region, ours in printed
    )


def _shown(tokens: list[Token]) -> str | None:
    return " ".join(token.text for token in tokens) or None


def _upper(text: str) -> str:
    """Upper case with every character left in its place."""
    return "".join(folded(character).upper()[:1] or " " for character in text)
