"""Scores one subject against one entry, and explains the score. No index or list takes part."""

from collections.abc import Iterable
from typing import NamedTuple

from kyc_screening.matching import weights
from kyc_screening.matching.alignment import Pair, align, places
from kyc_screening.matching.details import Detail, compare_details
from kyc_screening.matching.names import Form
from kyc_screening.matching.profiles import Listed, Profile, identifier_mark
from kyc_screening.model import Entry, Hit, Identifier, PartMatch, Subject

# Makes agreement and doubt in balance score `BALANCE`.
_DOUBT_SCALE = weights.SAME_NAME / weights.BALANCE - 1
# The points of other details at which they have lifted a score half way from 0.95 to 1.
_HALF_LIFT = 10.0


class NameMatch(NamedTuple):
    listed: Listed
    form: Form  # the subject's
    pairs: list[Pair]


class Scored(NamedTuple):
    score: float
    entry: Entry
    name: NameMatch | None
    details: list[Detail]
    identifier: Identifier | None


def score_entry(
    subject: Subject, profile: Profile, entry: Entry, names: Iterable[Listed], threshold: float
) -> Scored | None:
    """The entry's best score, if it is a hit. Of `names`, the first that earns it is kept."""
    identifier = _shared_identifier(profile, entry) if entry.identifiers else None
    details = compare_details(subject, entry)
    support = against = 0.0
    for each in details:
        if each.points > 0:
            support += each.points
        else:
            against -= each.points
    best, best_match = 0.0, None
    if identifier:
        # Never less than this: a listed number under another name is what an alias looks like.
        best = weights.IDENTIFIER_ALONE + _lift(support)
        support += weights.SAME_IDENTIFIER
    # The most doubt that a point of agreement can bear, with room for rounding.
    ceiling = weights.SAME_NAME + _lift(support)
    rate = (ceiling / (threshold * 0.999) - 1) / _DOUBT_SCALE
    for listed in names:
        for match in _name_matches(subject, profile, listed, rate * support - against, rate):
            agreement = support + sum([pair.agreement for pair in match.pairs])
            doubt = against + sum([pair.doubt for pair in match.pairs])
            score = ceiling * agreement / (agreement + _DOUBT_SCALE * doubt)
            if score > best:
                best, best_match = score, match
    best = round(best, 4)
    return Scored(best, entry, best_match, details, identifier) if best >= threshold else None


def _lift(support: float) -> float:
    return (1 - weights.SAME_NAME) * support / (support + _HALF_LIFT)


def _shared_identifier(profile: Profile, entry: Entry) -> Identifier | None:
    if len(profile.marks) < 2:
        return None
    shared = (each for each in entry.identifiers if identifier_mark(each.number) in profile.marks)
    return next(shared, None)


def _name_matches(
    subject: Subject, profile: Profile, listed: Listed, spare: float, rate: float
) -> list[NameMatch]:
    remarks = []
    if listed.entry.names[listed.at].strength == "weak":
        remarks.append(Pair(0, 0, "the publisher calls this alias weak", 0, weights.WEAK_ALIAS))
        spare -= weights.WEAK_ALIAS
    if subject.type == "person" and not listed.form.is_person:
        how = "the subject was given as a person, and the entry may not be one"
        remarks.append(Pair(0, 0, how, 0, weights.OTHER_TYPE))
    matches = []
    for form in profile.forms:
        if form.is_person == listed.form.is_person and (
            pairs := align(form, listed.form, spare, rate)
        ):
            matches.append(NameMatch(listed, form, pairs + remarks))
    if listed.marks and profile.forms and profile.marks[0] in listed.marks:
        form, size = profile.forms[-1], len(listed.form.words)
        sides = (1 << len(form.words)) - 1, (1 << size) - 1
        agreement = max(sum(map(listed.form.weight, range(size))), weights.OTHER_TYPE)
        whole = Pair(*sides, "the same letters", agreement, 0)
        matches.append(NameMatch(listed, form, [whole, *remarks]))
    return matches


def explain(scored: Scored, list_name: str, list_version: str) -> Hit:
    entry, match = scored.entry, scored.name
    matched_name, sentences, parts = entry.name, [], []
    if match:
        matched_name, strength = entry.names[match.listed.at]
        parts = [
            PartMatch(_text(match.form, a), _text(match.listed.form, b), how)
            for a, b, how, *_ in match.pairs
            if a or b
        ]
        remarks = [pair.how for pair in match.pairs if not (pair.subject or pair.listed)]
        whose = "the listed name" if strength == "primary" else f"an alias of {entry.name}"
        clauses = "; ".join([*map(_clause, parts), *remarks])
        sentences.append(f'Compared with "{matched_name}", {whose}: {clauses}.')
    if number := scored.identifier:
        issuer = f" ({number.country})" if number.country else ""
        label = number.label or "number"
        sentences.append(f"The subject's number is the listed {label} {number.number}{issuer}.")
        if not match:
            sentences.append("The hit rests on that number, not on the name.")
    why = " ".join([*sentences, *map(str, scored.details)])
    return Hit(list_name, list_version, entry, scored.score, matched_name, why, tuple(parts))


def _text(form: Form, bits: int) -> str:
    return " ".join(form.words[at].text for at in places(bits)).title()


def _clause(part: PartMatch) -> str:
    if part.subject == part.entry:
        return f'"{part.subject}" is the same'
    if part.subject and part.entry:
        return f'"{part.subject}" and "{part.entry}" ({part.how})'
    return f'"{part.subject or part.entry}" is {part.how}'
