"""The estimators that change columns instead of choosing among them."""
