"""What the nodes share: a run's context, budget, task list, prompts and delivery."""
