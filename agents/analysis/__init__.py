"""Exploitability and solving."""
