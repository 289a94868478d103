"""What the user can ask for, on any page."""
