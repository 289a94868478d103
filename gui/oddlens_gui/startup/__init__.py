"""What happens once, at a start: slow imports, the first compilation and the self-test."""
