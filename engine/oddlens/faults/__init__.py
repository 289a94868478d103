"""The model behind the `overall` and `wrong-label` rankings. See docs/rankings.md."""
