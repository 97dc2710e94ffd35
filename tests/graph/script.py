"""A scripted model that can serve several goals at once, since it decides from the prompt alone."""

from tests.standins.script import says, search, tasks

CUP = "Who won the 2010 final?"
MARATHON = "Who won the Boston Marathon in 2017?"


def researcher(prompt):
    if f"Goal: {MARATHON}" in prompt:
        query, reply = "Boston Marathon winners", says("Kirui won in 2017.", "Kirui")
    else:
        query, reply = "World Cup finals", says("Spain won in 2010.", "Spain")
    return reply(prompt) if "\nEvidence:" in prompt else tasks(search(query))


def on(thread):
    return {"configurable": {"thread_id": thread}}
