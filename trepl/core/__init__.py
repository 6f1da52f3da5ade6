"""What the engine and the back ends share: types, layouts, errors and the Backend protocol."""
