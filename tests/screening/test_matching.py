"""What is a hit and what is not. All entries are fictional, or use only everyday names."""

from datetime import date

import pytest

from kyc_screening import BadInput, Birth, Entry, Identifier, Name, Screener, Subject, Watchlist


def entry(*names, id_="1", **details):
    strengths = ["primary", *["strong"] * len(names)]
    return Entry(id_, tuple(map(Name, names, strengths, strict=False)), **details)


def hits(subject, *entries, threshold=0.8):
    subject = Subject(subject) if isinstance(subject, str) else subject
    return Screener([Watchlist("test", entries)], threshold).screen(subject)


def score(subject, listed):
    return next((hit.score for hit in hits(subject, listed, threshold=0.01)), 0)


@pytest.mark.parametrize(
    ("name", "listed"),
    [
        ("Nicolas Verando", "VERANDO MOLOS, Nicolas"),
        ("Nicolas Verando", "Nicolas Verando Molos"),
        ("VERANDO MOLOS Nicolas", "VERANDO MOLOS, Nicolas"),
        ("Dr. Nícolás Verando-Molos Jr", "VERANDO MOLOS, Nicolas"),
        ("N. Verando Molos", "VERANDO MOLOS, Nicolas"),
        ("Nicolas Verandomolos", "VERANDO MOLOS, Nicolas"),
        ("Nicolasverando", "VERANDO, Nicolas"),
        ("Nicloas Verando", "VERANDO, Nicolas"),
        ("J. Smith", "SMITH, John"),
        ("Jon Smith", "John Smith"),
        ("John Michael Smith", "John Smith"),
        ("John Smith", "Smith, John Michael"),
        ("John Smith, Jr.", "SMITH, John"),
        ("Bill Kestrel", "KESTREL, William"),
        ("Mohd Iqbal", "Mohammed Iqbal"),
        ("Laxmi", "Lakshmi"),
        ("Laxmi Narayan", "Lakshmi Narayan"),
        ("दाऊद इब्राहिम", "IBRAHIM, Dawood"),
        ("रमेश कमलकर", "KAMALKAR, Ramesh"),
        ("Владимир Лутин", "LUTIN, Vladimir Vladimirovich"),
        ("حسن البرقاوي", "AL-BARQAWI, Hassan"),
        ("عبدالرحمن نصرالله", "NASRALLAH, Abd al-Rahman"),
        ("Hassan al-Barqawi", "حسن البرقاوي"),
        ("王建国", "WANG, Jianguo"),
        ("Xasan Cabdulle", "ABDULLE, Hassan"),
        ("Aliaksandr Zaitsau", "ZAYTSEV, Aleksandr"),
        ("Mykola Mykolaiovych Torbin", "TORBIN, Nikolay Nikolaevich"),
        ("Kim Hyok Ju", "KIM, Hyok Chu"),
        ("Hyok Ju", "Hyok Chu"),
        ("Abdurrahman Zelmati", "ZELMATI, 'Abd al-Rahman"),
        ("Sayyed Jamil", "SAYYED, Jamil"),
        ("Bin Li", "LI, Bin"),
        ("Li Bin", "Bin Li"),
    ],
)
def test_the_same_person(name, listed):
    assert hits(name, entry(listed))


@pytest.mark.parametrize(
    ("name", "listed"),
    [
        ("George Bush", "HABBASH, George"),
        ("Peter Smith", "SMITH, John"),
        ("Smith", "SMITH, John"),
        ("P. Smith", "SMITH, John"),
        ("Wang Wei", "YANG, Wei"),
        ("Mario Garcia Verando", "GARCIA VERANDO, Hector"),
        ("Juan Carlos", "RAMIREZ ABADINO, Juan Carlos"),
        ("Mohammed Ali Khan", "ALI"),
        ("Jingyu Wu", "WU, Yingjie"),
    ],
)
def test_different_people(name, listed):
    assert not hits(name, entry(listed))


@pytest.mark.parametrize(
    ("name", "listed", "is_hit"),
    [
        ("JSCPARLEY", "JSC PARLEY", True),
        ("Parley Joint Stock Company", "JSC PARLEY", True),
        ("Parley Compny", "PARLEY COMPANY", True),
        ("Акционерное общество Парлей", "JSC PARLEY", True),
        ("71520 Corp", "71520 CORP.", True),
        ("Belletech Corp", "71520 CORP.", False),
        ("71521 Corp", "71520 CORP.", False),
        ("Guangzhou Haiqe Comm Grp", "Guangzhou Haiqe Communication Group Co., Ltd.", True),
        ("A-B-C Company", "ABC Company", True),
        ("A-B-C Company", "Delta Company", False),
        ("Norvik Trading LLC", "Parley Trading LLC", False),
        ("Parleyenergias SE", "Parleyenergies SE", True),
        ("Snow Storm 2", "Snow Storm 1", False),
    ],
)
def test_organisations(name, listed, is_hit):
    assert bool(hits(Subject(name, "organisation"), entry(listed, type="organisation"))) == is_hit


def test_a_person_is_not_a_company_but_a_company_screened_as_one_is_found():
    assert not hits("Emma Daniels", entry("EMMA LLC", type="organisation"))
    assert not hits("Maria Elena", entry("MARIA ELENA", type="vessel"))
    for name in ("JSCPARLEY", "Parley", "Parlay JSC"):
        assert hits(name, entry("JSC PARLEY", type="organisation")), name


def test_an_entry_of_unknown_type_is_matched_both_ways():
    listed = entry("DORIAN KESTRELMORE", type="unknown")
    assert hits("Kestrelmore, Dorian J.", listed)
    assert hits(Subject("Dorian Kestrelmore Ltd", "organisation"), listed)


BORN = date(1962, 11, 23)
KNOWN = entry(
    "SMITH, John",
    births=(Birth(BORN, BORN),),
    nationalities=("GB",),
    gender="male",
    identifiers=(Identifier("05.892-464", "Passport", "GB"),),
)


def test_each_agreeing_detail_raises_the_score():
    subjects = [
        Subject("John Smith"),
        Subject("John Smith", date_of_birth=BORN),
        Subject("John Smith", date_of_birth=BORN, nationalities=("GB",)),
        Subject("John Smith", "person", BORN, ("GB",), "male"),
        Subject("John Smith", "person", BORN, ("GB",), "male", ("5892464",)),
    ]
    scores = [score(subject, KNOWN) for subject in subjects]
    assert scores[0] == 0.95
    assert scores == sorted(set(scores))
    assert scores[-1] < 1


def test_a_differing_detail_lowers_it_and_an_absent_one_does_not():
    other = Subject("John Smith", "person", date(1990, 4, 12), ("FR",), "female")
    assert score(other, entry("SMITH, John")) == 0.95
    for change in ({"nationalities": ("FR",)}, {"gender": "female"}):
        assert 0.8 < score(Subject("John Smith", **change), KNOWN) < 0.95
    assert not hits(Subject("John Smith", date_of_birth=date(1990, 4, 12)), KNOWN)


def test_a_rare_name_stays_a_hit_despite_another_birth_date():
    listed = KNOWN._replace(names=(Name("KESTRELMORE, Dorian"),))
    assert hits(Subject("Dorian Kestrelmore", date_of_birth=date(1990, 4, 12)), listed)


@pytest.mark.parametrize(
    ("born", "listed"),
    [
        (date(1962, 3, 4), Birth.of(1962, 4, 3)),
        (date(1982, 11, 23), Birth.of(1962, 11, 23)),
        (date(1962, 11, 23), Birth.of(1962)),
        (date(1962, 11, 23), Birth.of(1962, 1, 1)),
        (date(1964, 11, 23), Birth.of(1962)._replace(approximate=True)),
    ],
)
def test_a_birth_date_that_may_be_the_same_counts_for_the_match(born, listed):
    subject = Subject("John Smith", date_of_birth=born)
    assert score(subject, entry("SMITH, John", births=(Birth.of(1930), listed))) > 0.95


def test_the_same_birth_date_with_an_unrelated_name_is_no_hit():
    assert not hits(Subject("Ada Specimen", "person", BORN, ("GB",)), KNOWN, threshold=0.01)


@pytest.mark.parametrize(
    "subject",
    [
        Subject("", identifiers=("5892464",)),
        Subject("5892464"),
        Subject("Ada Specimen", date_of_birth=date(1990, 1, 2), identifiers=("05892464",)),
    ],
)
def test_a_listed_number_is_a_hit_by_itself(subject):
    (hit,) = hits(subject, KNOWN)
    assert "Passport 05.892-464 (GB)" in hit.why


@pytest.mark.parametrize("number", ["1234", "000000", "123456789", "N/A"])
def test_a_short_or_placeholder_number_is_not(number):
    listed = entry("SMITH, John", identifiers=(Identifier(number),))
    assert not hits(Subject("Ada Specimen", identifiers=(number,)), listed)


def test_a_missing_patronymic_scores_clearly_above_a_different_one():
    listed = entry("TORBIN, Sergey Viktorovich")
    assert score("Sergey Torbin", listed) > score("Sergey Ivanovich Torbin", listed) + 0.1


def test_a_common_weak_alias_needs_another_detail():
    listed = KNOWN._replace(names=(*KNOWN.names, Name("Abu Hamid", "weak")))
    assert not hits("Abu Hamid", listed)
    (hit,) = hits(Subject("Abu Hamid", "person", BORN, ("GB",), "male"), listed, threshold=0.75)
    assert "weak" in hit.why


def test_a_hit_explains_itself_part_by_part():
    listed = KNOWN._replace(names=(Name("ROE, Jack"), Name("TORBIN, Sergey Viktorovich", "strong")))
    (hit,) = hits(Subject("Serhiy Tobrin", date_of_birth=BORN), listed)
    assert hit.parts == (
        ("Serhiy", "Sergey", "another form of the same name"),
        ("Tobrin", "Torbin", "one letter apart"),
        ("", "Viktorovich", "not in the subject's name"),
    )
    assert hit.why.startswith('Compared with "TORBIN, Sergey Viktorovich", an alias of ROE, Jack: ')
    assert hit.why.endswith("The birth date 1962-11-23 is the listed one.")


def test_every_hit_is_returned_best_first():
    entries = [entry("SMITH, John Paul", id_=f"{n:03}") for n in range(300)]
    found = hits("John Smith", *entries, entry("SMITH, John", id_="new"))
    assert [hit.entry.id for hit in found] == ["new", *(each.id for each in entries)]


def test_there_must_be_a_list_and_a_threshold_that_an_exact_name_reaches():
    with pytest.raises(BadInput, match="no list"):
        Screener([])
    with pytest.raises(BadInput, match=r"at most 0\.95"):
        hits("John Smith", KNOWN, threshold=0.99)
