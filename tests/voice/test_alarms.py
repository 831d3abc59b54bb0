from tests.judge.scripted import Scripted
from tests.resident import at


def test_someone_written_to_in_the_same_batch_is_a_known_correspondent(sam):
    judge = Scripted()
    sam.write("hello", "Good to see you", at("07:00", 1))
    for sender in ("Ana Silva", "Max Stranger"):
        sam.hear(sender[:3], "Dad is in hospital, call me now!", sender=sender)
        judge.on(sender[:3], "emergency", "Dad is in hospital")
    sam.wake(at("09:00"), judge=judge)
    assert {alert.split()[0]: "new to me" in alert for alert in sam.said("alert")} == {"Ana": False, "Max": True}
