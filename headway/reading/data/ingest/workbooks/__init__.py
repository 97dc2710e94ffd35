"""Reads XLSX, XLS and ODS workbooks, with each cell as the text that a person would have typed."""
