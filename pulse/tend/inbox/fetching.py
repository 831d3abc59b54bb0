"""Fetches the page of a link that the owner saved, where they turned that on."""

from typing import TYPE_CHECKING

from adapters.patience import within
from canon.text import escape
from pulse.tend.steps import TendContext

if TYPE_CHECKING:
    import httpx

_SECONDS, _REDIRECTS = 20, 5
_READ_BYTES, _KEPT_CHARS = 2_000_000, 20_000


def quoted_page(tending: TendContext, url: str) -> str:
    """The page's text as a quotation, in which nothing is a link or a checkbox. Empty if fetching is off."""
    if not tending.home.config.tend.fetch_links or tending.dry:
        return ""
    import httpx

    try:
        return within(_SECONDS, lambda: _fetch(httpx.URL(url)))
    except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError, LookupError):
        return "The page could not be fetched."


def _fetch(url: "httpx.URL") -> str:
    import httpx

    site = url.host.removeprefix("www."), url.port
    for _ in range(_REDIRECTS):
        with httpx.stream("GET", url, headers={"user-agent": "pulse", "accept-encoding": "identity"}) as response:
            if response.next_request is None:
                return _quoted(response.raise_for_status())
            url = response.next_request.url
        # The owner chose this site, and no other that it may point to.
        if (url.host.removeprefix("www."), url.port) != site:
            break
    return "The page was not fetched, because it leads elsewhere."


def _quoted(response: "httpx.Response") -> str:
    from adapters.sources.mail.html import html_text

    kind, content = response.headers.get("content-type", "").lower(), b""
    if not kind.startswith(("text/", "application/xhtml")) or response.headers.get("content-encoding"):
        return "The page was not kept, because it is not text."
    for chunk in response.iter_raw():
        if len(content := content + chunk) > _READ_BYTES:
            break
    text = content.decode(response.encoding or "utf-8", errors="replace")
    lines = (html_text(text) if "html" in kind else text)[:_KEPT_CHARS].splitlines()
    return "\n>\n".join(f"> {escape(line)}" for line in lines if line.strip())
