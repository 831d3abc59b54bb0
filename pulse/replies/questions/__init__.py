"""Answers the owner's questions from canon and the calendars, with their source. None of them changes anything."""
