"""Image files in folders and zip archives, and the tables that label them."""
