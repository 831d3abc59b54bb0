"""Any service that Apprise reaches. Its URL holds the credentials, so the whole of it is the secret."""

import logging

from adapters.channels.contract import TITLE, Channel, ChannelError, Push, Settings


class AppriseChannel(Channel[Settings]):
    secret_name = "Apprise URL"

    def send(self, push: Push) -> str:
        try:
            import apprise
        except ImportError:
            fix = "Install Pulse with its `apprise` extra."
            raise ChannelError("Apprise is not installed", fix, permanent=True) from None
        logging.getLogger("apprise").disabled = True  # It logs addresses.
        service = apprise.Apprise.instantiate(self.secret())
        if service is None:
            raise self.needs_login("Apprise does not understand the stored URL")
        result = apprise.Apprise(service).notify(
            push.text,
            TITLE,
            notify_type=apprise.NotifyType.WARNING if push.loudness == "urgent" else apprise.NotifyType.INFO,
            body_format=apprise.NotifyFormat.TEXT,
            timeout=self.call.seconds,
        )
        if not result:
            # It reports a service that was slow to answer as it does one that refused.
            slow = result.status != apprise.AppriseResultStatus.FAILURE or result.elapsed >= service.socket_read_timeout
            fix = f"If it goes on, store the URL again with `pulse channel login {self.call.name}`."
            raise ChannelError("Apprise could not deliver it", fix, uncertain=slow, refused=not slow)
        return push.key
