"""Has a model verify a draft's claims against the passages that they cite."""
