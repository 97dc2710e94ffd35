"""Data files as tables, the types of their columns, and SQL over them."""
