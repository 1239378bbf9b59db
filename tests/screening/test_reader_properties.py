"""What holds of the list readers for any file."""

import csv
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kyc_screening import BadInput, Birth, read_list
from tests.screening.test_readers import FILES

WORDS = st.text("abcdéøЖ'-", min_size=1, max_size=8).map(lambda rest: f"Q{rest}x")
NAMES = st.lists(WORDS, min_size=2, max_size=4).map(" ".join)
BIRTHS = st.dates().filter(lambda day: day.year < 2020).map(lambda day: day.replace(year=1972))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("lists")


@settings(max_examples=50)
@given(st.lists(st.tuples(NAMES, BIRTHS), min_size=1, max_size=8), st.sampled_from(",;\t|"))
def test_a_table_gives_back_everyone_who_was_written_to_it(folder, people, separator):
    with (folder / "own.csv").open("w", encoding="utf-8", newline="") as file:
        rows = [(f"E{n}", *person) for n, person in enumerate(people)]
        csv.writer(file, delimiter=separator).writerows([("id", "name", "date of birth"), *rows])
    entries = read_list(folder / "own.csv").entries
    assert [(entry.id, entry.names[0].text, entry.births) for entry in entries] == [
        (id_, name, (Birth(born, born),)) for id_, name, born in rows
    ]


@pytest.mark.parametrize("name", FILES)
@settings(max_examples=60)
@given(st.data())
def test_a_damaged_file_is_refused_or_gives_named_entries(folder, name, data):
    whole = FILES[name].encode()
    start = data.draw(st.integers(0, len(whole)))
    junk = data.draw(
        st.binary(max_size=3) | st.text('0179"<>/,;-{}[] \n', max_size=3).map(str.encode)
    )
    (folder / name).write_bytes(
        whole[:start] + junk + whole[start + data.draw(st.integers(0, 20)) :]
    )
    with suppress(BadInput):
        entries = read_list(folder / name).entries
        assert entries and all(entry.id and entry.names for entry in entries)


@pytest.mark.parametrize("name", [name for name in FILES if name.endswith(".xml")])
@settings(max_examples=30)
@given(st.data())
def test_xml_that_is_cut_anywhere_is_refused(folder, name, data):
    whole = FILES[name].encode()
    (folder / name).write_bytes(whole[: data.draw(st.integers(0, len(whole) - 1))])
    with pytest.raises(BadInput):
        read_list(folder / name)
