//! Undirected weighted graphs, and the connected graph of nearest neighbours.

use rayon::prelude::*;

use super::neighbors::{Query, search};
use super::tree::Tree;
use super::{Context, Rows};
use crate::error::try_zeroed;
use crate::{Result, ensure};

/// Two vertices and the distance between them.
pub type Edge = (usize, usize, f64);

/// One end of an edge, as seen from the other.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Link {
    pub to: usize,
    pub length: f64,
}

/// Each vertex's links, in the order of the vertices that they lead to.
pub struct Graph {
    starts: Vec<usize>,
    ends: Vec<usize>,
    links: Vec<Link>,
}

impl Graph {
    /// Loops are dropped, and of several edges between two vertices the shortest is kept.
    pub fn new(vertices: usize, edges: impl Iterator<Item = Edge> + Clone) -> Result<Self> {
        let mut starts = vec![0; vertices + 1];
        for (a, b, length) in edges.clone() {
            ensure!(a.max(b) < vertices, "an edge leads to a vertex outside the graph");
            ensure!(length >= 0.0, "an edge has length {length}; lengths must be 0 or more");
            if a != b {
                starts[a + 1] += 1;
                starts[b + 1] += 1;
            }
        }
        for vertex in 0..vertices {
            starts[vertex + 1] += starts[vertex];
        }
        let mut links = try_zeroed(starts[vertices])?;
        let mut ends = starts[..vertices].to_vec();
        for (a, b, length) in edges.filter(|(a, b, _)| a != b) {
            for (from, to) in [(a, b), (b, a)] {
                links[ends[from]] = Link { to, length };
                ends[from] += 1;
            }
        }
        let mut rest = &mut links[..];
        let lists: Vec<_> = (starts.windows(2))
            .filter_map(|span| rest.split_off_mut(..span[1] - span[0]))
            .collect();
        (lists, &starts[..vertices], &mut ends)
            .into_par_iter()
            .with_min_len(256)
            .for_each(|(list, start, end)| *end = start + sort_and_merge(list));
        Ok(Self { starts, ends, links })
    }

    pub fn vertices(&self) -> usize {
        self.ends.len()
    }

    #[inline(always)]
    pub(super) fn links(&self, vertex: usize) -> &[Link] {
        &self.links[self.starts[vertex]..self.ends[vertex]]
    }

    /// The same graph with each vertex `v` renamed to `names[v]`.
    pub(super) fn renamed(&self, names: &[usize]) -> Result<Self> {
        let edges = (0..self.vertices()).flat_map(|from| {
            let onward = self.links(from).iter().take_while(move |link| link.to < from);
            onward.map(move |link| (names[from], names[link.to], link.length))
        });
        Self::new(self.vertices(), edges)
    }
}

/// Moves the shortest link to each vertex to the front, in order, and counts those.
fn sort_and_merge(links: &mut [Link]) -> usize {
    links.sort_unstable_by_key(|link| link.to);
    let mut kept = 0;
    for next in 0..links.len() {
        if kept > 0 && links[kept - 1].to == links[next].to {
            links[kept - 1].length = links[kept - 1].length.min(links[next].length);
        } else {
            links[kept] = links[next];
            kept += 1;
        }
    }
    kept
}

/// Links each point to its `k` nearest, then joins the parts by their closest points.
/// Also returns how many parts there were.
pub fn neighbor_graph(points: Rows, k: usize, context: Context) -> Result<(Graph, usize)> {
    let n = points.count();
    ensure!((1..n).contains(&k), "{k} neighbours need more than {n} rows, and 1 is the least");
    ensure!(points.values.iter().all(|value| value.is_finite()), "the rows must be finite");
    let tree = Tree::new(points, n)?;
    let nearest = |sources: &[usize], labels: &[usize], k: usize| -> Result<Vec<Edge>> {
        let query = |&from: &usize| Query { point: points.row(from), skip: Some(labels[from]) };
        let queries: Vec<_> = sources.iter().map(query).collect();
        let found = search(&tree, &queries, labels, k, context)?.into_iter().enumerate();
        Ok(found.map(|(i, near)| (sources[i / k], near.index, near.squared.sqrt())).collect())
    };
    let mut parts = Parts { parents: (0..n).collect(), count: n };
    let mut edges = nearest(&tree.order, &parts.parents, k)?;
    for &(a, b, _) in &edges {
        parts.join(a, b);
    }
    context.control.check()?;
    let found = parts.count;
    // Borůvka's rounds: every part but the largest takes its shortest way out.
    while parts.count > 1 {
        let labels: Vec<usize> = (0..n).map(|point| parts.root(point)).collect();
        let mut sizes = vec![0usize; n];
        labels.iter().for_each(|&label| sizes[label] += 1);
        let largest = (0..n).max_by_key(|&label| sizes[label]);
        let mut sources = tree.order.clone();
        sources.retain(|&point| Some(labels[point]) != largest);
        let mut exits = nearest(&sources, &labels, 1)?;
        exits.par_sort_unstable_by(|a, b| a.2.total_cmp(&b.2).then(a.0.cmp(&b.0)));
        let mut left = vec![false; n];
        exits.retain(|&(a, b, _)| {
            !std::mem::replace(&mut left[labels[a]], true) && parts.join(a, b)
        });
        edges.append(&mut exits);
    }
    Ok((Graph::new(n, edges.iter().copied())?, found))
}

/// Disjoint sets of points.
struct Parts {
    parents: Vec<usize>,
    count: usize,
}

impl Parts {
    fn root(&mut self, mut point: usize) -> usize {
        while self.parents[point] != point {
            self.parents[point] = self.parents[self.parents[point]];
            point = self.parents[point];
        }
        point
    }

    /// Merges the parts of two points, and tells whether they were two.
    fn join(&mut self, a: usize, b: usize) -> bool {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b)] = a.min(b);
        self.count -= usize::from(a != b);
        a != b
    }
}
