"""The Jupyter front, on ipykernel."""
