"""Labels that are kept apart from their recording."""
