"""with_smolagents.py GOAL"""

import os
import sys

from smolagents import LogLevel, OpenAIModel, ToolCallingAgent, tool
from web_tools import read, search

if __name__ == "__main__":
    model = OpenAIModel(os.environ["MODEL"])
    # Its log would draw every page on the terminal, and that would count against its time.
    agent = ToolCallingAgent([tool(search), tool(read)], model, verbosity_level=LogLevel.OFF)
    print(agent.run(sys.argv[1]))
