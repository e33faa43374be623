"""Running many chains at once, and judging their agreement."""
