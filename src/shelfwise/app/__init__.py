"""What-if pages in the browser, and their JSON API."""
