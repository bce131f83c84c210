"""Any file to named columns, a block of rows at a time, and back."""
