"""The Study page: whether removal helps."""
