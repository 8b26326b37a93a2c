"""What is said of a selection once it is made: reasons, breakdowns and validation."""
