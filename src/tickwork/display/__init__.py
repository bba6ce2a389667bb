"""Renders programs and results as HTML and text, for the rich display of Jupyter and IPython."""
