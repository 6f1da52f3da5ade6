"""The project's Markdown pages, read as GitHub reads them."""

import re
from functools import cache
from pathlib import Path
from typing import NamedTuple

from markdown_it import MarkdownIt

ROOT = Path(__file__).parents[2]
MANUAL = sorted((ROOT / "docs").rglob("*.md"))
PAGES = [*sorted(ROOT.glob("*.md")), *MANUAL]


class Block(NamedTuple):
    kind: str
    """The words after the opening fence."""
    line_number: int
    text: str


@cache
def _tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def blocks(page):
    return [
        Block(token.info.strip(), token.map[0] + 1 + (token.type == "fence"), token.content)
        for token in _tokens(page)
        if token.type in ("fence", "code_block")
    ]


def links(page):
    """The targets of links and images that lie in the project."""
    spans = [span for token in _tokens(page) for span in token.children or ()]
    targets = [span.attrs.get("href") or span.attrs.get("src") for span in spans]
    return [target for target in targets if target and "://" not in target]


def anchors(page):
    tokens = _tokens(page)
    titles = [tokens[n + 1] for n, token in enumerate(tokens) if token.type == "heading_open"]
    texts = ["".join(span.content for span in title.children) for title in titles]
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in texts}
