"""Views, joins, copies and casts: the same values in another arrangement."""
