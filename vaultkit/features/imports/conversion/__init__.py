"""Pure functions that turn HTML, formulas and plain text into Markdown that says the same."""
