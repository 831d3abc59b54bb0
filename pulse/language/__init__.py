"""Words, names, dates and phrasing. Nothing here knows of the home or the vault."""
