"""The `%%tickwork` cell magic, for Jupyter and IPython."""
