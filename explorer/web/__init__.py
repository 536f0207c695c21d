"""The Dash app. Every chart is a function of the URL's query, so a link restores the view."""
