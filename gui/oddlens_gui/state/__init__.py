"""What is open, and the work that changes it. Nothing here is a widget."""
