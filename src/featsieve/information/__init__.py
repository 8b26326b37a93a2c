"""The counts and sums that methods ask for, from memory or from a cluster."""
