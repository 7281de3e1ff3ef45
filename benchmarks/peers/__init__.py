"""The published models in PyMC."""
