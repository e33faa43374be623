"""Getting measurements ready to model."""
