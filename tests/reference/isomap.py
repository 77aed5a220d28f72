"""Isomap as the textbook has it: dense matrices, Floyd-Warshall and a full eigensolver."""

import numpy as np
from scipy.spatial.distance import cdist, pdist, squareform


def floyd_warshall(lengths):
    lengths = np.minimum(lengths, lengths.T)
    np.fill_diagonal(lengths, 0)
    for via in range(len(lengths)):
        lengths = np.minimum(lengths, lengths[:, [via]] + lengths[[via]])
    return lengths


def path_lengths(X, k):
    distances = cdist(X, X)
    np.fill_diagonal(distances, np.inf)
    nearest = np.argsort(distances, axis=1, kind="stable")[:, :k]
    edges = np.full_like(distances, np.inf)
    np.put_along_axis(edges, nearest, np.take_along_axis(distances, nearest, axis=1), axis=1)
    lengths = floyd_warshall(edges)
    while np.isinf(lengths).any():
        bridge = np.where(np.isinf(lengths), distances, np.inf).argmin()
        lengths.flat[bridge] = distances.flat[bridge]
        lengths = floyd_warshall(lengths)
    return lengths


def scale(lengths, dimensions, landmarks=None):
    """Classical scaling of the landmarks, then de Silva and Tenenbaum's triangulation of all."""
    landmarks = np.arange(len(lengths)) if landmarks is None else landmarks
    squares = lengths[np.ix_(landmarks, landmarks)] ** 2
    centring = np.eye(len(squares)) - 1 / len(squares)
    values, vectors = np.linalg.eigh(-0.5 * centring @ squares @ centring)
    values, vectors = values[::-1][:dimensions], vectors[:, ::-1][:, :dimensions]
    return -0.5 * (lengths[:, landmarks] ** 2 - squares.mean(axis=0)) @ vectors / np.sqrt(values)


def residual_variance(lengths, embedding):
    pairs = squareform(lengths, checks=False)
    dimensions = range(1, embedding.shape[1] + 1)
    return np.array(
        [1 - np.corrcoef(pairs, pdist(embedding[:, :d]))[0, 1] ** 2 for d in dimensions]
    )
