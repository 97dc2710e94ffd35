"""Makes an answer's files (Markdown, HTML, DOCX, CSV, JSON, PNG) and saves them in the output folder."""
