"""What is kept on disk: checkpoints, evidence, the list of runs and their locks."""
