"""The models that are trained on a selection, their inputs, and how they are scored."""
