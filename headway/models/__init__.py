"""The client for chat models, with the prompts that it sends and the replies that it accepts."""
