"""What signing in to an IMAP server and to an SMTP server share: whom to trust, and how a password is written."""

import re
import ssl
from pathlib import Path

_APP_PASSWORD = re.compile(r"[a-z]{16}", re.IGNORECASE)


def tls_context(ca_file: Path | None) -> ssl.SSLContext:
    """Return a context that trusts the owner's own authority, or else the public ones. Raises OSError."""
    if ca_file:
        return ssl.create_default_context(cafile=ca_file)
    import certifi

    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())  # python.org's Python for the Mac comes with an empty store.
    return context


def gmail_password(pasted: str) -> str:
    """Return an app password without the spaces that Google shows in it. Any other password stays as it is."""
    joined = "".join(pasted.split())
    return joined if _APP_PASSWORD.fullmatch(joined) else pasted
