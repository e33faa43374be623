"""From a request to a stored result."""
