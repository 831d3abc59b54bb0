def meetings(sam, *events):
    """Give the resident a calendar. Each event is a day of March, its hours as "1400-1500", a title and any guests."""
    lines = ["BEGIN:VCALENDAR", "VERSION:2.0"]
    for number, (day, hours, title, *guests) in enumerate(events):
        start, end = (f"TZID=Europe/Brussels:202603{day:02}T{hour}00" for hour in hours.split("-"))
        lines += ["BEGIN:VEVENT", f"UID:{number}", f"SUMMARY:{title}", f"DTSTART;{start}", f"DTEND;{end}"]
        lines += [f"ATTENDEE;CN={guest}:mailto:{guest.split()[0].lower()}@guest.example" for guest in guests]
        lines.append("END:VEVENT")
    path = sam.root / "calendar.ics"
    is_new = not path.exists()
    path.write_text("\r\n".join([*lines, "END:VCALENDAR", ""]))
    if is_new:
        sam.run("source", "add", "calendar", "ics", f"path={path}")
    return path
