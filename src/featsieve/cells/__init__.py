"""From cells of text to numbers, dates and labels, by the same rules in files and in frames.

A column is typed in three steps. `tally` counts what its cells could be, and the counts of several
pieces of a table add up. `inference` chooses a `Parser` from those counts. `parser` applies it.
"""
