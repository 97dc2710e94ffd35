"""Turns the model's draft into a checked answer and its files, in three steps.

`judging.judge` gives each claim a verdict and the draft a status. `rendering.render` writes that judgement as
Markdown with its sources. `export.file_bytes.export` makes the content of each file.
"""
