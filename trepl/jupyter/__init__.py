"""The Jupyter frontend, on ipykernel."""
