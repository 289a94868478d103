"""The Oddlens window. It shows what the engine finds, and computes nothing itself."""
