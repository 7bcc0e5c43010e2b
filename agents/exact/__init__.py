"""Exact values in a small game, from its whole tree."""
