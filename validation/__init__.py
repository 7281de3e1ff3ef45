"""Evidence that the samplers are right. Run it with `python -m validation`."""
