"""Fetches the page of a link that the owner saved, where they have turned that on."""

import time
from urllib.parse import urlsplit

from adapters.http import HttpError, HttpResponse, classify_status, send
from canon.text import escape
from pulse.tend.steps import TendContext

_FETCH_SECONDS = 20
_MAX_REDIRECTS = 5
_MAX_PAGE_BYTES = 2_000_000
_MAX_QUOTED_CHARS = 20_000
_NOT_FETCHED = "The page could not be fetched."


def quoted_page(context: TendContext, url: str) -> str:
    """Fetch a saved link as a quotation, in which nothing is a link or a checkbox. Empty if fetching is off."""
    if not context.home.config.tend.fetch_links or context.dry:
        return ""
    deadline = time.monotonic() + _FETCH_SECONDS
    try:
        for _ in range(_MAX_REDIRECTS):
            response = send("the site", "GET", url, deadline - time.monotonic(), _MAX_PAGE_BYTES, truncate=True)
            if not response.redirect:
                return _quotation(response) if classify_status(response.status) == "success" else _NOT_FETCHED
            url = response.redirect
            if _site(url) != _site(response.url):  # The owner chose this site, and no other that it may point to.
                break
    except (HttpError, ValueError, LookupError):
        return _NOT_FETCHED
    return "The page was not fetched, because it leads elsewhere."


def _site(url: str) -> tuple[str, int | None]:
    parts = urlsplit(url)
    return (parts.hostname or "").removeprefix("www."), parts.port


def _quotation(response: HttpResponse) -> str:
    from adapters.sources.mail.html import html_text

    kind = response.headers.get("content-type", "").lower()
    if not kind.startswith(("text/", "application/xhtml")) or response.headers.get("content-encoding"):
        return "The page was not kept, because it is not text."
    text = response.content.decode(response.charset, errors="replace")
    lines = (html_text(text) if "html" in kind else text)[:_MAX_QUOTED_CHARS].splitlines()
    return "\n>\n".join(f"> {escape(line)}" for line in lines if line.strip())
