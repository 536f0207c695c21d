"""Plotly figures as plain dictionaries, which are built many times faster than `go.Figure`."""
