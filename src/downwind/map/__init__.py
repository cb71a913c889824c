"""The lineage as one HTML page. `page.render` makes it, and `static/` holds what runs in the browser."""
