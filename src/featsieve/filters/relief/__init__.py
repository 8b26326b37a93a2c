"""ReliefF's search for the nearest rows of each class."""
