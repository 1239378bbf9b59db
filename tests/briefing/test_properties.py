"""What holds of the figure parsers for any number and any text."""

from contextlib import suppress
from decimal import Decimal

from hypothesis import given, settings
from hypothesis import strategies as st

from kyc_briefing.ledger.amounts import amount_in_cell
from kyc_briefing.ledger.build import read_report
from kyc_documents.errors import Unreadable
from tests.briefing import samples

NUMBERS = st.builds(
    lambda digits, places: Decimal(digits).scaleb(-places),
    st.integers(-(10**12), 10**12).filter(bool),
    st.integers(0, 2),
)
NEGATIVE = st.sampled_from(["({})", "-{}", "−{}", "$({})", "-${}", "{}-"])
PIECES = [
    *("Net sales", "Year ended", "December 31,", "February 30,", "Q5", "FY", "2023", "0000", "per"),
    *("(In millions)", "$", "€", "%", "(", ")", "-", ".", ",", "1,234", "9e+99", "0", "billion"),
]
CELLS = st.lists(st.sampled_from(PIECES), max_size=4).map(" ".join) | st.text(max_size=8)
TABLES = st.lists(st.lists(CELLS, min_size=1, max_size=4), min_size=1, max_size=5)


def written(number, negative):
    return (negative if number < 0 else "{}").format(f"{abs(number):,f}")


@given(NUMBERS, NEGATIVE, st.sampled_from([",.", ".,", " ,", "'."]))
def test_a_cell_gives_back_the_number_in_any_spelling(number, negative, marks):
    text = written(number, negative).translate(str.maketrans(",.", marks))
    assert amount_in_cell(text, decimal_comma=marks[1] == ",").number == number


@settings(max_examples=40)
@given(
    NUMBERS, NUMBERS, st.sampled_from([("thousands", 3), ("millions", 6)]), st.integers(1999, 2030)
)
def test_a_figure_has_its_captions_scale_and_its_columns_period(now, before, scale, year):
    blocks = samples.annual(year, (written(now, "({})"), written(before, "({})")))
    blocks[4] = blocks[4].replace("thousands", scale[0])
    del blocks[5][3:]  # among whole numbers, one such as 1.25 is taken for a price
    figures = read_report(samples.as_html(blocks), "a.html").figures
    assert [(each.value, each.period.end) for each in figures if each.row == "Net sales"] == [
        (now.scaleb(scale[1]), f"{year}-12-31"),
        (before.scaleb(scale[1]), f"{year - 1}-12-31"),
    ]


@settings(max_examples=200)
@given(st.lists(CELLS | TABLES, min_size=1, max_size=4))
def test_any_text_is_read_or_refused_and_each_figure_can_be_printed(blocks):
    with suppress(Unreadable):
        for figure in read_report(samples.as_html(blocks), "a.html").figures:
            assert figure.printed and figure.quote and figure.value.is_finite()
