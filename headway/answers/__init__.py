"""From the model's draft to a checked answer and its files."""
