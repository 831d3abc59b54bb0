"""Failures that stop a wake. The vault cannot be written then, so the home remembers that they were told."""

from adapters.sources.items import digest
from canon.store import Canon


def report_stopped(canon: Canon, wake_id: str, subject: str, diagnosis: str) -> None:
    """Keep the diagnosis, and tell it once to the last conversation that this home proved."""
    with canon.db.transaction():
        began = (canon.state.get("trouble", subject) or {}).get("began", wake_id)
        canon.state.put("trouble", subject, {"began": began, "diagnosis": diagnosis})
        cause = diagnosis.rpartition(".md ")[2]  # One read-only vault stops each wake at another file.
        key = f"alert:pulse-{subject}:{began}:{digest(cause)[:6]}"
        text = f"I have stopped, and will read nothing until this is mended. {diagnosis}"
        if canon.state.get("resident", "conversation") and canon.conversation.add(key, "alert", text):
            canon.conversation.settle(key, "delivered")


def clear_stopped(canon: Canon) -> None:
    for subject, trouble in canon.state.all("trouble").items():
        canon.state.put("trouble", subject, None)
        canon.conversation.add(f"cleared:pulse-{subject}:{trouble['began']}", "cleared", "I am running again.")
