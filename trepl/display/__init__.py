"""How values, tracebacks and timings look, in every frontend."""
