"""Dagster shows descriptions as Markdown, and a sender chooses the names that they quote."""

import re

_MARKUP = re.compile(r"[^\w .,:;()'-]|www\.|\b_|_\b|^\W|^\d+[.)] ", re.IGNORECASE)


def as_text(text: str) -> str:
    """Itself if nothing in it is markup, or else a code span, in which not even an address is a link."""
    if not _MARKUP.search(text):
        return text
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {' '.join(text.split())} {fence}"
