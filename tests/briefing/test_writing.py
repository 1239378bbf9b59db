from dataclasses import replace

import pytest

from kyc_briefing.writing.compose import Analysis, compose
from kyc_briefing.writing.coverage import coverage_of
from kyc_briefing.writing.edits import checked, edited
from kyc_briefing.writing.export import as_html, as_markdown
from kyc_briefing.writing.verify import Verifier
from tests.briefing.falsify import falsifications
from tests.briefing.samples import annual, restated, sources_of


def brief_of(sources, focus=""):
    return checked(compose(Analysis(sources), coverage_of(sources, {}), [], focus, []), sources)


def conflicts_of(*reports):
    found = brief_of(sources_of(*reports)).conflicts
    return [
        (each["metric"], [(f["doc_id"], f["printed"]) for f in each["figures"]]) for each in found
    ]


@pytest.fixture(scope="module")
def sources():
    return sources_of(annual(), restated(), annual(company="Tern Cargo Inc."))


@pytest.fixture(scope="module")
def draft(sources):
    return brief_of(sources, "cost of sales")


def test_a_brief_with_no_model_has_figures_quotes_and_both_sides_of_a_restatement(draft):
    assert not draft.findings
    assert "| Net sales | [$51,402 thousand](#D2-F1) (D2, table 1) |" in draft.markdown
    assert "subpoena from the harbour authority" in draft.markdown
    assert "(Cost of sales, year ended 31 December 2024; D2, table 1)" in draft.markdown
    assert conflicts_of(annual(), restated()) == [
        ("Revenue", [("D1", "$48,210 thousand"), ("D2", "$47,655 thousand")])
    ]


@pytest.mark.parametrize(
    "other",
    [
        ["Revenue was $48.2 million for the year ended December 31, 2023."],
        ["Revenue in Europe was $20.0 million for the year ended December 31, 2023."],
        ["Revenue was $12.0 million for the three months ended December 31, 2023."],
        ["Revenue was €44.0 million for the year ended December 31, 2023."],
        ["For 2023, we expect that revenue will be $50 million."],
        ["Segment results", [["$000", "2023", "2022"], ["Net sales", "9,100", "8,700"]]],
        [[["$000", "2023", "2022"], ["Island routes:"], ["Net sales", "9,100", "8,700"]]],
        annual(sales=("1,000", "900"), company="Tern Cargo Inc."),
    ],
)
def test_rounding_parts_forecasts_and_other_companies_are_not_conflicts(other):
    assert conflicts_of(annual(), other) == []


def test_a_conflict_is_found_under_another_name_and_inside_one_document():
    assert conflicts_of(annual(), ["Turnover for 2023 was $47.1 million."]) == [
        ("Revenue", [("D1", "$48,210 thousand"), ("D2", "$47.1 million")])
    ]
    rows = [
        ["$m", "As previously reported", "Adjustments", "As restated"],
        ["Revenue", "90", "(4)", "86"],
    ]
    assert conflicts_of(["For the year ended June 30, 2022", rows]) == [
        ("Revenue", [("D1", "$90 million"), ("D1", "$86 million")])
    ]


def test_every_one_of_a_thousand_falsifications_is_flagged(draft, sources):
    verifier, fixed = Verifier(sources), set(draft.fixed)
    false = falsifications(draft.markdown, sources, 1000)
    assert [kind for kind, text in false if not verifier.check(text, fixed)] == []


@pytest.mark.parametrize(
    ("sentence", "kind"),
    [
        ("Revenue rose to {sales} in 2023.", None),
        ("Harbourlight Ferries made {income} on sales of {sales}.", None),
        ("Sales were {sales} in 2023 and {earlier} in 2022.", None),
        ("Sales were {sales} in 2022 and {earlier} in 2023.", "period"),
        ("In 2021, sales were {sales}.", "period"),
        ("Net income was {sales}.", "label"),
        ("Cost of sales was {sales}.", "label"),
        ("It reported {income} of revenue.", "label"),
        ("Tern Cargo had sales of {sales}.", "document"),
        ("Tern made {sales}.", "document"),
        ("Harbourlight made {sales} and Tern made {terns}.", None),
        ("Tern made {sales} and Harbourlight made {terns}.", "document"),
        ("Sales were {sales} at Harbourlight and {terns} at Tern.", None),
        ("Harbourlight and Tern made {sales} and {terns}.", None),
        ("Sales grew by a third to {sales}.", "number"),
        ("Sales rose by a quarter.", "number"),
        ("Sales were {sales}, a fifth more.", "number"),
        ("Sales are trebling.", "number"),
        ("A third party audits it, and it had a third-quarter strike.", None),
        ("D2 gives sales of {sales}.", "document"),
        ("Sales were -{sales}.", "value"),
        ("Sales were {sales}, up 5%.", "number"),
        ("Sales doubled.", "number"),
        ("It has forty ferries.", "number"),
        ("Sales were ４８ units.", "number"),
        ("Sales were $48,210 thousand.", "number"),
        ("> “We received no subpoena.” (D1, paragraph 3)", "quote"),
        ("It sails daily (D1, page 99).", "document"),
    ],
)
def test_words_around_a_figure_must_fit_it(sources, sentence, kind):
    names = {"sales": "D1-F1", "earlier": "D1-F2", "income": "D1-F7", "terns": "D3-F1"}
    text = sentence.format(**{name: sources.find(i).printed() for name, i in names.items()})
    assert {finding.kind for finding in Verifier(sources).check(text)} == ({kind} - {None})


def test_an_analysts_own_figures_are_marked_as_theirs(draft, sources):
    added = "\nNet income was {D1-F7}. The broker puts the fleet at $30 million.\n"
    result = edited(draft, draft.markdown.replace("\n", "\r\n") + added, sources)
    assert not result.findings
    assert "[$6,323 thousand](#D1-F7) (Net income, year ended" in result.markdown
    assert result.markdown.endswith("fleet at $30 million (analyst’s figure).\n")
    assert edited(result, as_markdown(result), sources).markdown == result.markdown
    assert checked(result, sources).findings  # the mark counts only in an analyst's version


def test_an_edit_cannot_change_a_figure_hide_a_document_or_settle_a_conflict(draft, sources):
    def kinds(markdown):
        return {finding["kind"] for finding in edited(draft, markdown, sources).findings}

    assert kinds(draft.markdown.replace("$51,402", "$61,402")) == {"value"}
    assert kinds(draft.markdown.replace(draft.required[0], "")) == {"coverage"}
    one_sided = [line for line in draft.markdown.split("\n") if "#D2-F2)" not in line]
    assert kinds("\n".join(one_sided)) == {"conflict"}
    assert kinds(draft.markdown + "{D9-F1}") == {"document"}


def test_a_companys_heading_holds_only_its_own_figures_and_words(draft, sources):
    one, other = "## Harbourlight Ferries Ltd", "## Tern Cargo Inc."
    swapped = draft.markdown.replace(one, "\1").replace(other, one).replace("\1", other)
    details = {finding["detail"] for finding in edited(draft, swapped, sources).findings}
    assert {"D1-F1 is not from Tern Cargo.", "These words are not from Tern Cargo."} <= details
    assert edited(draft, f"{draft.markdown}\n## Tern\n\n### Sales\n\n{{D1-F1}}", sources).findings


def test_a_companys_first_word_names_it_only_if_it_is_not_an_ordinary_one():
    sources = sources_of(annual(), annual(company="Fuel Barges Ltd"))
    assert not Verifier(sources).check(f"Fuel aside, it made {sources.find('D1-F1').printed()}.")


def test_a_documents_text_stays_text():
    hostile = (
        "We received a subpoena <script>alert(1)</script> ![x](http://x.test/a) | [y](#D1-F1)."
    )
    draft = brief_of(sources_of([*annual()[3:], hostile]))
    assert not draft.findings
    typed = draft.markdown + "\n<img src=x> ![a](http://x.test/b) [b](javascript:alert(1))"
    page = as_html(replace(draft, markdown=typed))
    assert "&lt;script&gt;" in page and 'href="#D1-F1"' in page and 'id="D1-F1"' in page
    assert not any(mark in page for mark in ("<script", "<img", 'href="http', 'href="java'))
