"""Why a sample is unusual, in words."""
