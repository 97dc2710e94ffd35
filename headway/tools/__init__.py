"""The tools that the model can call, the clients of the services that they use, and the tool runner."""
