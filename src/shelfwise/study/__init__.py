"""One run, from its options to its output folder."""
