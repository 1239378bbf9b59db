"""A brief as a Markdown file, as part of a page, and as one HTML file that needs nothing else."""

import re
from collections.abc import Callable
from html import escape
from pathlib import Path

from kyc_briefing.writing.compose import Draft
from kyc_briefing.writing.edits import SOURCES_HEADING
from kyc_briefing.writing.sources import FIGURE_ID, escaped
from kyc_briefing.writing.verify import OWN_MARK

STYLE = Path(__file__).parents[1] / "static" / "export.css"
_LINK = re.compile(rf'<a href="#({FIGURE_ID})">(.*?)</a>( \((?:[^()]|\([^()]*\))*\))?')


def as_markdown(draft: Draft, standing: str = "") -> str:
    """`standing` says whether it is a draft, or who approved it."""
    sources = [
        f'- <a id="{each["id"]}"></a>{each["id"]}, {escaped(each["document"])}, '
        f"{escaped(each['location'])}: “{escaped(each['quote'])}”"
        for each in draft.figures
    ]
    blocks = [escaped(standing), draft.markdown.strip()]
    return (
        "\n\n".join(filter(None, [*blocks, SOURCES_HEADING * bool(sources), "\n".join(sources)]))
        + "\n"
    )


def body_html(markdown: str, address: Callable[[str], str]) -> str:
    """Safe HTML, in which each figure links to `address(ID)`, and nothing else links anywhere."""
    from markdown_it import MarkdownIt

    parser = (
        MarkdownIt("commonmark", {"html": False}).enable("table").disable(["image", "reference"])
    )
    parser.validateLink = lambda url: bool(re.fullmatch(f"#{FIGURE_ID}", url))  # type: ignore[method-assign]

    def link(match: re.Match[str]) -> str:
        caption = f'<span class="caption">{match[3]}</span>' if match[3] else ""
        return f'<a class="figure" href="{escape(address(match[1]))}">{match[2]}</a>{caption}'

    html = re.sub(r' style="text-align:\w+"', "", parser.render(markdown))
    return _LINK.sub(link, html).replace(OWN_MARK, f'<span class="own">{OWN_MARK}</span>')


def as_html(draft: Draft, standing: str = "") -> str:
    sources = "".join(
        f'<li id="{each["id"]}"><b>{escape(each["printed"])}</b> {escape(each["label"])}, '
        f"{escape(each['period'])}<br>{escape(each['document'])}, {escape(each['location'])}: "
        f"<q>{escape(each['quote'])}</q></li>"
        for each in draft.figures
    )
    return (
        '<!doctype html><html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        '<meta http-equiv="Content-Security-Policy" content="default-src \'none\'; '
        "style-src 'unsafe-inline'\">"
        f"<title>{escape(draft.title)}</title><style>{STYLE.read_text()}</style></head><body>"
        f'<p class="standing">{escape(standing)}</p>'
        f"{body_html(draft.markdown, lambda figure_id: f'#{figure_id}')}"
        f'<h2>Sources</h2><ul class="sources">{sources}</ul></body></html>\n'
    )
