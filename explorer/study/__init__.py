"""Studies: their description, cases, geometry, quality filters and storage."""
