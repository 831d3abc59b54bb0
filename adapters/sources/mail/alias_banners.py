"""The notes that alias services write into a body. `html` drops those that have an element of their own."""

import re

_BANNER = re.compile(
    # addy.io
    r"<!--banner-info-->[\s\S]{0,3000}?<!--banner-info-->|"
    r"^This email was sent to \S{3,320} .{0,1000}\n\s{0,9}Click here to deactivate this alias|"
    r"^Warning: This email has (?:failed its domain's authentication|a high spam score).{0,200}|"
    # SimpleLogin
    r"^(?:Forwarded by SimpleLogin to .{0,1000} as subject|Email sent to \S{3,320} from an invalid address.{0,40}|"
    r"This email failed anti-phishing checks when it was received by SimpleLogin.{0,200}(?:\nMore info on .{0,200})?)"
    r"(?:\s{1,40}-{3,40}\r?$)?|"
    # Firefox Relay
    r"\A[\s\S]{0,600}?^---Begin Email---|"
    # DuckDuckGo
    r"^DuckDuckGo (?:removed .{0,40}tracker|did not detect any trackers).{0,1000}"
    r"(?:\s{1,40}(?:More|Deactivate|Report Spam|Unable to verify sender identity) ?\r?$){0,4}",
    re.MULTILINE,
)


def without_alias_banners(text: str) -> str:
    return _BANNER.sub("", text)
