"""Published analyses and the demo, written against the public API."""
