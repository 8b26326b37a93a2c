"""Tables whose cells are text, as in a delimited file: their dialect, header and column types."""
