"""Results as sentences, charts and pages."""
