"""One folder per page, with the widgets that only it uses."""
