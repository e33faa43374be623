"""What is made of a walk: drug ranks, embeddings, maps, clusters and enrichment."""
