"""Second copies of code, for the blocks that touch no edge of the data."""
