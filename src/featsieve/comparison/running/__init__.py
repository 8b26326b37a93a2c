"""What is run on each fold, and how the folds run side by side."""
