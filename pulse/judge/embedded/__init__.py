"""The judge that ships with Pulse: a small multilingual encoder reads the message, its headers and what is open."""
