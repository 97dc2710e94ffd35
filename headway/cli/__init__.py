"""The command line: the entry point, the commands, and their shared options and output."""
