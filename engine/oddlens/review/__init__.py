"""What the user decides about samples, and the journal that keeps it safe."""
