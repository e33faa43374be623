"""The steps from upload to map. Each has a `page` to show, and a `connect` for its handlers."""
