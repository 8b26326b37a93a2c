"""The saved selection: its file, and the object that applies it in Python."""
