"""What LangGraph Studio's development server loads."""
