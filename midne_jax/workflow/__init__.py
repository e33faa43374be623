"""A walk's folder, the steps that add to it, and whole projects."""
