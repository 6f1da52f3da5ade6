"""The checks of users' kernels. Start at module.py, and for their C at c/checks.h."""
