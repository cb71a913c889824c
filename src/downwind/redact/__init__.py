"""Hides the literals of cited lines. Every line that is shown or published passes through `lines.Cited`."""
