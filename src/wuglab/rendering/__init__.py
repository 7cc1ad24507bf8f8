"""The chart theme, figure export and the HTML page. Knows no experiment."""
