"""Pairs the words of two names one to one, and says what each pair or leftover is worth."""

from collections.abc import Iterator
from functools import lru_cache
from math import inf
from typing import NamedTuple

from rapidfuzz.distance import OSA

from kyc_screening.matching import weights
from kyc_screening.matching.names import MINOR_ROLES, Form, Joint
from kyc_screening.matching.words import SAME, Likeness, is_patronymic, joint_likeness, likeness

_Alike = tuple[int, int, Likeness]  # a place in each name, and how their words are alike


class Pair(NamedTuple):
    """Each side has a bit for each of its words. It is 0 where that name has no such part."""

    subject: int
    listed: int
    how: str
    agreement: float
    doubt: float
    firm: bool = False  # the index is sure to find this pair


def places(bits: int) -> list[int]:
    return [at for at in range(bits.bit_length()) if bits >> at & 1]


def align(subject: Form, listed: Form, spare: float = inf, rate: float = 1) -> list[Pair] | None:
    """None unless the names have enough in common to be worth a score (see index.py).

    It may also give up early, if the doubt must exceed `spare` plus `rate` times the agreement.
    """
    if subject.core.bit_count() == 1 and subject.is_person and not _may_be(subject, listed):
        return None
    alike, same_subject, same_listed = [], 0, 0
    for i, a in enumerate(subject.words):
        for j, b in enumerate(listed.words):
            if found := likeness(a, b):
                alike.append((i, j, found))
                if found is SAME:
                    same_subject |= 1 << i
                    same_listed |= 1 << j
    offers = _joint_pairs(subject, listed, same_listed)
    if more := _joint_pairs(listed, subject, same_subject):
        offers += [Pair(pair[1], pair[0], *pair[2:]) for pair in more]
    if not offers and subject.is_person and _at_best(subject, listed, alike, rate) + spare < 0:
        return None
    offers += _word_pairs(subject, listed, alike)
    offers.sort(key=_merit)
    pairs, used_subject, used_listed = [], 0, 0
    for offer in offers:
        if not (offer.subject & used_subject or offer.listed & used_listed):
            pairs.append(offer)
            used_subject |= offer.subject
            used_listed |= offer.listed
    firm = [pair for pair in pairs if pair.firm]
    if not firm or (len(firm) == 1 and not _is_enough(firm[0], subject, listed)):
        return None
    spare_subject = [at for at in range(len(subject.words)) if not used_subject >> at & 1]
    spare_listed = [at for at in range(len(listed.words)) if not used_listed >> at & 1]
    if spare_subject and spare_listed:
        pairs += _shortenings(subject, listed, spare_subject, spare_listed)
    pairs.sort()
    remarks = list(_remarks(subject, listed, pairs))
    if spare_subject or spare_listed:
        pairs += _leftovers(subject, listed, pairs, spare_subject, spare_listed)
    differences = sum([pair.doubt > weights.SLIGHT for pair in pairs + remarks])
    if differences > 1:
        doubt = weights.FURTHER_DIFFERENCE * (differences - 1)
        remarks.append(Pair(0, 0, "the names differ in several ways", 0, doubt))
    return pairs + remarks


def _is_enough(pair: Pair, subject: Form, listed: Form) -> bool:
    cores = subject.stands_alone(pair.subject) + listed.stands_alone(pair.listed)
    is_one_word = pair.subject.bit_count() == pair.listed.bit_count() == 1
    return cores == 2 or (cores == 1 and is_one_word and pair.doubt <= weights.VARIANT)


def _may_be(subject: Form, listed: Form) -> bool:
    """A name with one word, such as "S. Hasan", must give a listed family name, not a given one.

    If the word is common, an initial or a particle must agree too.
    """
    if "g" not in listed.roles:
        return True
    given = listed.words[listed.roles.index("g")]
    words = list(subject.words)
    main = words.pop(subject.core.bit_length() - 1)
    texts = [each.text for each in listed.words]
    if any(each.text == given.text[0] or each.text in texts for each in words):
        return True
    if len(main.text) > len(given.text) and main.joint_key in _joints(listed):
        return True
    return main.weight >= weights.UNCOMMON and not likeness(main, given)


def _at_best(subject: Form, listed: Form, alike: list[_Alike], rate: float) -> float:
    """An upper bound on `rate` times the agreement less the doubt, for people's names."""
    roles, subject_roles = listed.roles, subject.roles
    gains: dict[int, float] = {}  # by place in the listed name
    paired = 0
    for i, j, found in alike:
        paired |= 1 << i
        doubt = 0 if roles[j] == "p" or subject_roles[i] == "p" else found.doubt
        gains[j] = max(gains.get(j, -inf), rate * listed.weight(j) - doubt)
    for i, a in enumerate(subject.words if "i" in roles + subject_roles else ()):
        for j, b in enumerate(listed.words):
            if a.text[0] == b.text or b.text[0] == a.text:
                paired |= 1 << i
                gains[j] = max(gains.get(j, -inf), rate * weights.INITIAL - weights.LATER_INITIAL)
    best, reached, lacks_listed, lacks_subject = 0.0, "", 0, 0
    for j, role in enumerate(roles):
        best += max(gains.get(j, -inf), -weights.ONLY_LISTED[role])
        if j in gains:
            reached += role
        else:
            lacks_listed += role not in MINOR_ROLES
    for i, role in enumerate(subject_roles):
        if not paired >> i & 1:
            best -= weights.ONLY_SUBJECT[role]
            lacks_subject += role != "p"
    if lacks_listed and lacks_subject:
        best -= min(weights.CONTRADICTION, weights.DIVERGENCE)
    best -= weights.FURTHER_DIFFERENCE * max(lacks_listed - 1, lacks_subject - 1, 0)
    return best - sum([doubt for _, doubt in _unmatched_names(roles, reached)])


def _unmatched_names(roles: str, matched: str) -> list[tuple[str, float]]:
    found = []
    if "g" not in matched and "m" not in matched and "g" in roles:
        found.append(("no listed given name is matched", weights.NO_GIVEN_NAME))
    if "f" not in matched and "s" not in matched and "f" in roles:
        found.append(("the listed family name is not matched", weights.NO_FAMILY_NAME))
    return found


def _merit(pair: Pair) -> float:
    """Best first. Each word that a pair takes up is one that will not count as missing."""
    return pair.doubt - pair.agreement - 2 * (pair.subject.bit_count() + pair.listed.bit_count())


def _word_pairs(subject: Form, listed: Form, alike: list[_Alike]) -> list[Pair]:
    pairs = []
    for i, j, found in alike:
        roles = subject.roles[i], listed.roles[j]
        minor = roles[0] in MINOR_ROLES or roles[1] in MINOR_ROLES
        if minor and found is not SAME and not _is_misspelt_particle(subject, listed, i, j, found):
            continue
        doubt = found.doubt
        if minor:
            doubt = min(doubt, weights.MINOR_WORD if roles[0] == roles[1] else weights.TYPO)
        elif found is not SAME and roles == ("c", "c"):
            doubt += weights.BOTH_KNOWN
        weight = min(subject.weight(i), listed.weight(j))
        pairs.append(Pair(1 << i, 1 << j, found.how, weight, doubt, found.firm and not minor))
    return pairs


def _is_misspelt_particle(subject: Form, listed: Form, i: int, j: int, found: Likeness) -> bool:
    """A particle may be misspelt, but a known name is not taken for one."""
    roles = subject.roles[i] + listed.roles[j]
    other = listed.words[j] if roles[0] in MINOR_ROLES else subject.words[i]
    is_plain = found.is_close or roles[0] == roles[1] or not other.is_known
    return "i" not in roles and is_plain


@lru_cache(maxsize=2**14)
def _joints(form: Form) -> dict[bytes, list[Joint]]:
    by_key: dict[bytes, list[Joint]] = {}
    for joint in form.joints():
        by_key.setdefault(joint[2], []).append(joint)
    return by_key


def _joint_pairs(split: Form, whole: Form, settled: int) -> list[Pair]:
    """`settled` has a bit for each word of `whole` that the other name has too."""
    pairs = []
    for at, single in enumerate(whole.words):
        if settled >> at & 1:
            continue
        for bits, text, _ in _joints(split).get(single.joint_key, ()):
            alike = joint_likeness(text, single)
            # A word does not swallow its neighbour if it is as near without it.
            if alike and OSA.distance(text, single.text) < min(
                OSA.distance(split.words[i].text, single.text) for i in places(bits)
            ):
                weight = sum(map(split.weight, places(bits)))
                firm = whole.roles[at] not in MINOR_ROLES
                pairs.append(Pair(bits, 1 << at, alike.how, weight, alike.doubt, firm))
    return pairs


def _shortenings(
    subject: Form, listed: Form, spare_subject: list[int], spare_listed: list[int]
) -> list[Pair]:
    """Pair initials and abbreviations with spare words, and take those off the two lists."""
    pairs = []
    for i in spare_subject.copy():
        for j in spare_listed:
            a, b = subject.words[i].text, listed.words[j].text
            if a[0] != b[0]:
                continue
            short, long = (a, b) if len(a) < len(b) else (b, a)
            roles = subject.roles[i] + listed.roles[j]
            if subject.is_person and "i" in roles and "p" not in roles:
                doubt = weights.LATER_INITIAL if roles.strip("i") in "ms" else weights.FIRST_INITIAL
                pairs.append(Pair(1 << i, 1 << j, "an initial", weights.INITIAL, doubt))
            elif not subject.is_person and "n" not in roles and _abbreviates(short, long):
                agreement = weights.GENERIC_WORD
                pairs.append(Pair(1 << i, 1 << j, "abbreviated", agreement, weights.ABBREVIATED))
            else:
                continue
            spare_subject.remove(i)
            spare_listed.remove(j)
            break
    return pairs


def _abbreviates(short: str, long: str) -> bool:
    letters = iter(long)
    by_consonants = set("aeiou").isdisjoint(short[1:]) and all(each in letters for each in short)
    return 2 < len(short) < len(long) - 1 and (long.startswith(short) or by_consonants)


def _remarks(subject: Form, listed: Form, pairs: list[Pair]) -> Iterator[Pair]:
    """What is doubtful about the pairs as a whole. They come in the subject's order."""
    main = [pair.listed for pair in pairs if pair.agreement > weights.MINOR_WORD]
    # Family name first or last is one order, read round a circle.
    if sum(a > b for a, b in zip(main, main[1:] + main[:1], strict=True)) > 1:
        yield Pair(0, 0, "the parts are in another order", 0, weights.REORDERED)
    if len(main) > 1 and all(pair.doubt > weights.VARIANT for pair in pairs if pair.firm):
        yield Pair(0, 0, "no part agrees closely", 0, weights.NOTHING_SURE)
    if listed.is_person:
        matched = [listed.roles[at] for at in places(sum([pair.listed for pair in pairs]))]
        for how, doubt in _unmatched_names(listed.roles, "".join(matched)):
            yield Pair(0, 0, how, 0, doubt)


def _leftovers(
    subject: Form,
    listed: Form,
    pairs: list[Pair],
    spare_subject: list[int],
    spare_listed: list[int],
) -> list[Pair]:
    """A missing part costs little. Two parts that contradict each other cost a lot."""
    only_subject, only_listed = weights.ONLY_SUBJECT, weights.ONLY_LISTED
    if not subject.is_person:
        only_subject = only_listed = weights.ONLY_ONE_ORGANISATION
    rivals = [j for j in spare_listed if listed.roles[j] not in "pl"]
    taken = set()
    leftovers = []
    for i in spare_subject:
        doubt = only_subject[subject.roles[i]]
        if subject.roles[i] in "gmfs":
            doubt += weights.ONLY_SUBJECT_BY_RARITY * subject.words[i].weight
        if rivals and subject.roles[i] not in "pl":
            slot = _follows(i, [pair.subject for pair in pairs])
            sides = [pair.listed for pair in pairs]
            j = next((j for j in rivals if _follows(j, sides) == slot), None)
            if j is not None:
                rivals.remove(j)
                taken.add(j)
                doubt += only_listed[listed.roles[j]] + weights.CONTRADICTION
                if listed.roles[j] in "gd" or is_patronymic(listed.words[j].text):
                    doubt += weights.RELATIVE
                leftovers.append(Pair(1 << i, 1 << j, "different", 0, doubt))
                continue
            doubt += weights.DIVERGENCE
        leftovers.append(Pair(1 << i, 0, "not in the listed name", 0, doubt))
    return leftovers + [
        Pair(0, 1 << j, "not in the subject's name", 0, only_listed[listed.roles[j]])
        for j in spare_listed
        if j not in taken
    ]


def _follows(at: int, sides: list[int]) -> int:
    """Which pair comes last before a word, reading round a circle."""
    return sides.index(max([side for side in sides if side < 1 << at] or sides))
