"""Questions and messages that interrupt the user."""
