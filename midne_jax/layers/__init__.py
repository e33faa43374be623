"""A network of genes from each omics matrix."""
