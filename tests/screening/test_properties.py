"""The indexes and the early exit only save time: they never change a result."""

from datetime import date
from random import Random
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kyc_screening import (
    Birth,
    Entry,
    Identifier,
    Name,
    Screener,
    Subject,
    SubjectIndex,
    Watchlist,
    compare,
    variations,
)

# Few words, chosen to be alike in every way that the matcher knows, so that near misses abound.
WORDS = """muhammad mohamed mohd ahmad ahmed ali al el abd abdul rahman abdurrahman abdulrahman bin
ben haji mr kim gim jong jung un jongun li wei wang yang sergey serhiy torbin torbina tarbinov
nikolaevich mykolaiovych kestrel kestrelmore kastrilmor verando molos verandomolos a j k o
محمد البرقاوي barqawi كستريل रमेश ramesh сергей 王 llc jsc company trading group grp bank 7 71520
communication comm""".split()  # noqa: SIM905
BIRTHS = [date(1962, 11, 23), date(1962, 3, 4), date(1990, 1, 1)]
NUMBERS = ["5892464", "AB-778812"]
TYPES = ["person"] * 5 + ["organisation", "organisation", "unknown", "vessel"]


def some(random, values):
    return tuple(random.sample(values, 1)) if random.random() < 0.15 else ()


def name(random, near=None):
    words = near.split() if near else random.choices(WORDS, k=random.choice([1, 2, 2, 3, 3, 4]))
    for _ in range(random.randrange(3 if near else 2)):
        change = random.choice([variations.typo, variations.reshaped_person])
        words = (change(words, random) or " ".join(words)).split()
    if random.random() < 0.3:
        words[random.randrange(len(words))] += ","
    return " ".join(words)


def world(seed):
    random = Random(seed)
    entries = [
        Entry(
            str(number),
            (
                Name(name(random)),
                *[Name(name(random), random.choice(["strong", "weak"]))][:aliases],
            ),
            random.choice(TYPES),
            births=tuple(Birth(day, day) for day in some(random, BIRTHS)),
            nationalities=some(random, ["GB", "FR"]),
            identifiers=tuple(map(Identifier, some(random, NUMBERS))),
        )
        for number, aliases in enumerate(random.choices([0, 1], k=60))
    ]
    subjects = [
        Subject(
            name(random, random.choice([None, random.choice(entries).name])),
            random.choice(TYPES),
            *(some(random, BIRTHS) or [None]),
            nationalities=some(random, ["GB", "FR"]),
            identifiers=some(random, NUMBERS),
        )
        for _ in range(60)
    ]
    return Watchlist("test", entries), subjects


@pytest.mark.parametrize("seed", range(12))
def test_both_indexes_find_exactly_what_scoring_every_pair_finds(seed):
    watchlist, subjects = world(seed)
    threshold = [0.01, 0.6, 0.8, 0.9][seed % 4]
    with patch("kyc_screening.matching.alignment._at_best", return_value=float("inf")):
        expected = {
            (key, hit)
            for key, subject in enumerate(subjects)
            for entry in watchlist.entries
            if (hit := compare(subject, entry, threshold, watchlist))
        }
    # Few enough that the path for common words is taken too.
    with patch("kyc_screening.matching.index._FEW_NAMES", 2):
        screener, book = Screener([watchlist], threshold), SubjectIndex()
        book.add_many(enumerate(subjects))
        forward = {(key, hit) for key, each in enumerate(subjects) for hit in screener.screen(each)}
        reverse = {
            hit for each in watchlist.entries for hit in book.match(each, watchlist, threshold)
        }
    assert len(expected) > 10
    assert forward == expected
    assert reverse == expected
    assert book.candidates(watchlist.entries, threshold) == {key for key, _ in expected}


def test_the_reverse_index_follows_changes_made_after_a_search():
    listed, book = [Entry("1", (Name("KESTRELMORE, Dorian"),))], SubjectIndex()
    book.add("a", Subject("Ada Specimen"))
    assert book.candidates(listed) == set()
    book.add("a", Subject("Dorian Kestrelmoor"))
    book.add("b", Subject("Dorian Kestrelmore"))
    assert book.candidates(listed) == {"a", "b"}
    book.add("a", Subject("Ada Specimen"))
    book.remove("b")
    assert (book.candidates(listed), len(book)) == (set(), 1)


@pytest.mark.parametrize("seed", range(3))
def test_adding_an_alias_a_number_or_a_remark_never_lowers_a_score(seed):
    watchlist, subjects = world(seed)
    random, compared = Random(seed), 0
    for subject in subjects:
        for hit in Screener([watchlist], 0.01).screen(subject):
            fuller = hit.entry._replace(
                names=(*hit.entry.names, Name(name(random), "strong")),
                identifiers=(*hit.entry.identifiers, Identifier("+44 20 7946 0000")),
                remarks="Phone 020 7946 0000",
            )
            assert compare(subject, fuller, 0.01).score >= hit.score
            compared += 1
    assert compared > 20


@settings(max_examples=300)
@given(st.text(max_size=40), st.sampled_from(["person", "organisation", "unknown", "vessel"]))
def test_any_name_with_a_latin_letter_finds_itself(text, type_):
    text += " x"
    screener = Screener([Watchlist("test", [Entry("1", (Name(text),), type_)])], 0.95)
    assert screener.screen(Subject(text, type_))


def test_entries_and_subjects_survive_packing():
    watchlist, subjects = world(0)
    assert Watchlist.unpack("test", watchlist.pack()).entries == watchlist.entries
    subjects.append(Subject("Ada", date_of_birth=Birth.of(1990)))
    assert [Subject.unpack(each.pack()) for each in subjects] == subjects
