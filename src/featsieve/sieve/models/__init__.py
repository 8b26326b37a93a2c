"""The models by which Sieve ranks columns and scores sets of them."""
