"""Finding a code, training it, applying it, and resuming."""
