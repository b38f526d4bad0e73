"""The examples of the README and the docs."""

import re

from harness import ROOT

PAGES = ["README.md", *sorted(f"docs/{page.name}" for page in ROOT.glob("docs/*.md"))]


def examples(page, language):
    """The page's fenced blocks of this language, in order."""
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.DOTALL | re.MULTILINE)


def pages_with(language):
    pages = [page for page in PAGES if examples(page, language)]
    assert pages, f"no page has a {language} example"
    return pages
