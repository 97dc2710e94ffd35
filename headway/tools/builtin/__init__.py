"""The tools that come with Headway, one to a file."""
