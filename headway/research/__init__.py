"""What the nodes share: a run's session, budget, task list, prompts and delivery."""
