"""Text handling that reading, tools and answers share."""
