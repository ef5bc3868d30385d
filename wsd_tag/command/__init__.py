"""The wsd-tag command, and what it shares with the other commands."""
