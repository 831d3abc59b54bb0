"""Hands: visible runs of an outside agent, on Tasks that the owner approved for one."""

LIVE_HANDS = "hand"
"""The name of the state's space for the hands that are approved or at work."""
