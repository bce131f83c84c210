"""A code's output, in any format: which columns mean what, read as a stream, and written back."""
