"""Labelled draws: summaries, comparison and the saved format."""
