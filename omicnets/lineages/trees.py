"""Lineages through a graph of clusters."""

import networkx as nx
import numpy as np


def spanning_lineages(distances: np.ndarray, root: int) -> list[list[int]]:
    """Give each path from the root to a leaf of the minimum spanning tree, the longest first."""
    graph = nx.complete_graph(len(distances))
    nx.set_edge_attributes(graph, {edge: distances[edge] for edge in graph.edges}, "weight")
    tree = nx.minimum_spanning_tree(graph)
    paths = nx.single_source_shortest_path(tree, root)
    leaves = [leaf for leaf in tree if leaf != root and tree.degree[leaf] == 1]
    return sorted((paths[leaf] for leaf in leaves), key=len, reverse=True)


def parting_lineages(linked: np.ndarray, age: np.ndarray) -> np.ndarray:
    """Tell which branches each cluster lies on, as clusters by branches.

    Clusters share a branch for as long as links join them through clusters that are no younger.
    So those that lie side by side in one broad stream make no fork, as they would in a tree.
    """
    graph = nx.from_numpy_array(linked)
    members = np.zeros((len(age), 0), dtype=bool)
    oldest_first = np.argsort(-age, kind="stable").tolist()
    for count, cluster in enumerate(oldest_first, 1):
        onward = list(nx.node_connected_component(graph.subgraph(oldest_first[:count]), cluster))
        members[cluster] = members[onward].any(axis=0)
        if not members[cluster].any():
            members = np.column_stack([members, np.arange(len(age)) == cluster])
    return members
