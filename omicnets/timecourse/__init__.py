"""A time course: its expression, its sample sheet and its times, joined and checked."""
