"""Stores of chat exports, and of other programs' logs."""

import json
import shutil

from tests.sources.stores import ANA_NUMBER, MORNING, SAM_NUMBER

ANA_UUID, SAM_UUID, BEN_UUID = (f"{letter * 8}-0000-4000-8000-{letter * 12}" for letter in "abc")


class ExportStore:
    """A folder that gets a whole new export for every message, and keeps the last two."""

    def __init__(self, root):
        self.path = root / "exports"
        self.path.mkdir()
        self.settings = {"path": str(self.path)}
        self.chats = {"t": [], "other": []}
        self.count = 0

    def export(self):
        self.count += 1
        shutil.rmtree(self.path / f"{self.count - 2:04}", ignore_errors=True)
        (folder := self.path / f"{self.count:04}").mkdir()
        self.save(folder)

    def rewrite(self):
        self.export()
        self.export()


class WhatsAppExportStore(ExportStore):
    kind = "whatsapp-export"

    def add(self, text, *, at, thread="t", from_owner=False):
        sender = "Sam Rivera" if from_owner else "Ana Silva" if thread == "t" else "Ben Okafor"
        self.chats[thread].append(f"{at:%d.%m.%y, %H:%M} - {sender}: {text}\n")
        self.export()

    def add_broken(self):
        self.chats["t"].append(f"31.02.26, 08:00 - Ana Silva: The zebra, +{ANA_NUMBER}\n")
        self.export()

    def save(self, folder):
        for name, lines in zip(("Ana Silva", "Ben Okafor"), self.chats.values(), strict=True):
            if lines:
                (folder / f"WhatsApp Chat with {name}.txt").write_text("".join(lines))


def telegram_row(number, text="Hello", *, at=MORNING, sender=("Ana Silva", 2), **fields):
    who = {"from": sender[0], "from_id": f"user{sender[1]}"}
    return {"id": number, "type": "message", "date_unixtime": str(int(at.timestamp())), "text": text} | who | fields


class TelegramExportStore(ExportStore):
    kind = "telegram-export"
    ana_id = 6204817395

    def add(self, text, *, at, thread="t", from_owner=False):
        sender = ("Sam", 1) if from_owner else ("Ana Silva", self.ana_id)
        self.chats[thread].append(telegram_row(self.count, text, at=at, sender=sender))
        self.export()

    def add_broken(self):
        self.chats["t"].append({"id": self.count, "type": "unsupported"})
        self.export()

    def save(self, folder):
        chats = [
            {"name": "Ana", "type": "personal_chat", "id": self.ana_id + n, "messages": rows}
            for n, rows in enumerate(self.chats.values())
        ]
        export = {"personal_information": {"user_id": 1}, "chats": {"list": chats}}
        (folder / "result.json").write_text(json.dumps(export))


class LogStore:
    def append(self, record, file=None):
        with (file or self.file).open("a") as log:
            log.write(json.dumps(record) + "\n")

    def add_broken(self):
        with self.file.open("a") as log:
            log.write('{"sender": "ana@silva.example", "text": "The zebra\n')

    def rewrite(self):
        self.file.write_bytes(b"\n" + self.file.read_bytes())


class SignalStore(LogStore):
    kind = "signal"
    people = {
        "ana": {"sourceUuid": ANA_UUID, "sourceNumber": f"+{ANA_NUMBER}", "sourceName": "Ana Silva"},
        "sam": {"sourceUuid": SAM_UUID, "sourceNumber": f"+{SAM_NUMBER}", "sourceName": "Sam"},
        "ben": {"sourceUuid": BEN_UUID, "sourceNumber": None, "sourceName": "Ben Okafor"},
    }

    def __init__(self, root):
        self.path = self.file = root / "signal.jsonl"
        self.path.touch()
        self.settings = {"path": str(self.path)}
        self.count = 0

    def record(self, who="ana", at=None, **parts):
        self.count += 1
        timestamp = int(at.timestamp() * 1000) if at else int(MORNING.timestamp() * 1000) + self.count
        return {"account": f"+{SAM_NUMBER}", "envelope": self.people[who] | {"timestamp": timestamp} | parts}

    def write(self, who="ana", at=None, **parts):
        """Returns the time by which other messages refer to it."""
        self.append(record := self.record(who, at, **parts))
        return record["envelope"]["timestamp"]

    def add(self, text, *, at, thread="t", from_owner=False):
        if from_owner:
            self.write("sam", at, syncMessage={"sentMessage": {"message": text, "destinationUuid": ANA_UUID}})
        else:
            self.write("ana" if thread == "t" else "ben", at, dataMessage={"message": text})


class VadimgestStore(LogStore):
    kind = "vadimgest"

    def __init__(self, root):
        self.path = root / "lake"
        (self.path / "sources").mkdir(parents=True)
        self.file = self.path / "sources" / "whatsapp.jsonl"
        self.settings = {"path": str(self.path)}
        self.count = 0

    def write(self, source, record_type, **fields):
        self.count += 1
        record = {"_source": source, "type": record_type, "id": f"r{self.count}"} | fields
        self.append(record, self.file.with_stem(source))

    def add(self, text, *, at, thread="t", from_owner=False):
        number = ANA_NUMBER if thread == "t" else "32470000002"
        turn = {"ts": at.isoformat(), "sender": f"{SAM_NUMBER if from_owner else number}@s.whatsapp.net", "text": text}
        name, meta = f"wa_{number}_{self.count}", {"chat_jid": f"{number}@s.whatsapp.net", "chat_type": "dm"}
        names = {"id": name, "source_uri": f"vadimgest://whatsapp/{name}"}
        self.write("whatsapp", "conversation", chat="Ana Silva", messages=[turn], meta=meta, **names)


STORES = [WhatsAppExportStore, TelegramExportStore, SignalStore, VadimgestStore]
