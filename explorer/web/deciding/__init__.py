"""The tasks of the Optimise page. Each has a TITLE, a `layout` and a `scene`."""
