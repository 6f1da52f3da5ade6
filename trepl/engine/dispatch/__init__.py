"""From a public call to its definition: `out=` and in-place forms, autocast, plans and fusion."""
