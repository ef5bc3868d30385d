"""The papers' tables, computed from answers."""
