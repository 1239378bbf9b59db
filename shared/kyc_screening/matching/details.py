"""What birth dates, nationalities and gender say about a match. An absent one says nothing."""

from datetime import date
from typing import NamedTuple

from kyc_screening.matching import weights
from kyc_screening.model import Birth, Entry, Subject

_YEAR_DAYS = 366


class Detail(NamedTuple):
    points: float  # agreement if positive, doubt if negative
    wording: str  # with a place for the subject's value, then the listed one
    subject: object
    listed: object

    def __str__(self) -> str:
        values = (self.subject, self.listed)
        return self.wording.format(*(", ".join(v) if type(v) is tuple else v for v in values))


def compare_details(subject: Subject, entry: Entry) -> list[Detail]:
    details = []
    if entry.births and (born := subject.birth):
        details.append(max([_births(born, each) for each in entry.births], key=lambda d: d.points))
    if subject.nationalities and entry.nationalities:
        if set(subject.nationalities).isdisjoint(entry.nationalities):
            verdict = weights.OTHER_NATIONALITY, "The nationality {} differs from the listed {}."
        else:
            verdict = weights.SAME_NATIONALITY, "The nationality {} agrees with the listed {}."
        details.append(Detail(*verdict, subject.nationalities, entry.nationalities))
    if subject.gender and entry.gender:
        if subject.gender == entry.gender:
            verdict = weights.SAME_GENDER, "Both are {}."
        else:
            verdict = weights.OTHER_GENDER, "The subject is {}, and the listed person is {}."
        details.append(Detail(*verdict, subject.gender, entry.gender))
    return details


def _births(born: Birth, listed: Birth) -> Detail:
    gap_days = max((born.earliest - listed.latest).days, (listed.earliest - born.latest).days)
    if born.approximate or listed.approximate:
        gap_days -= weights.ABOUT_YEARS * _YEAR_DAYS
    both_exact = born.earliest == born.latest and listed.earliest == listed.latest
    if both_exact and born.earliest == listed.earliest:
        verdict = weights.SAME_BIRTH_DATE, "The birth date {} is the listed one."
    elif gap_days <= 0 or _is_year_only(born, listed) or _is_year_only(listed, born):
        verdict = weights.BIRTH_IN_RANGE, "The birth date {} fits the listed {}."
    elif both_exact and _is_slip(born, listed):
        verdict = weights.BIRTH_SLIP, "The birth date {} is one slip of the pen from the listed {}."
    elif gap_days <= weights.NEAR_YEARS * _YEAR_DAYS:
        verdict = weights.BIRTH_NEAR, "The birth date {} is near the listed {}, but differs."
    else:
        verdict = weights.BIRTH_FAR, "The birth date {} is far from the listed {}."
    return Detail(*verdict, born, listed)


def _is_year_only(one: Birth, other: Birth) -> bool:
    """Registries write 1 January where only the year is known."""
    return one.latest == date(other.earliest.year, 1, 1)


def _is_slip(born: Birth, listed: Birth) -> bool:
    a, b = born.earliest, listed.earliest
    if a.year != b.year and a.day != b.day:
        return False
    exchanged = (a.year, a.month, a.day) == (b.year, b.day, b.month)
    return exchanged or sum(map(str.__ne__, a.isoformat(), b.isoformat(), strict=True)) == 1
