"""The way from a public call to its definition: forms, modes, plans and fusion."""
