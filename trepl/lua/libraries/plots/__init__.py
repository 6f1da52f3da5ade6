"""`gnuplot` and iTorch's `Plot`, which both describe a `Chart` for matplotlib to draw."""
