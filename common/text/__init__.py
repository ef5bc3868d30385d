"""Tokenising, and unlabelled text."""
