//! Path lengths from several sources at once, one in each vector lane.
//!
//! This is Bellman-Ford: a vertex takes the best that its neighbours offer, until nothing changes.
//! The order of visits affects the work, and not one bit of the result.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Context;
use super::graph::{Graph, Link};
use super::rows::lesser;
use crate::simd::vectorized;
use crate::{Control, Result};

/// The number of sources that are solved together.
pub const LANES: usize = 16;
pub(super) type Lanes = [f64; LANES];

/// Orders in which to visit the vertices: outwards from a few far-apart ones. A shortest path
/// mostly runs along or against one of them, and then a single sweep carries it all the way.
pub(super) fn sweep_orders(graph: &Graph, control: &Control) -> Result<Vec<Vec<usize>>> {
    let n = graph.vertices();
    let first = outwards(graph, 0, control)?;
    let (far, middle) = rayon::join(
        || outwards(graph, first[n - 1], control),
        || outwards(graph, first[n / 2], control),
    );
    Ok(vec![far?, middle?, first])
}

/// The order in which Dijkstra's algorithm settles the vertices, `root`'s part of the graph first.
fn outwards(graph: &Graph, root: usize, control: &Control) -> Result<Vec<usize>> {
    let n = graph.vertices();
    let mut order = Vec::with_capacity(n);
    // Lengths are not negative, so their bits order as they do.
    let mut best = vec![u64::MAX; n];
    let mut heap = BinaryHeap::new();
    for start in (root..n).chain(0..root) {
        if best[start] == u64::MAX {
            best[start] = 0;
            heap.push(Reverse((0, start)));
        }
        while let Some(Reverse((bits, vertex))) = heap.pop() {
            if bits > best[vertex] {
                continue;
            }
            control.check()?;
            order.push(vertex);
            for link in graph.links(vertex) {
                let offer = (f64::from_bits(bits) + link.length).to_bits();
                if offer < best[link.to] {
                    best[link.to] = offer;
                    heap.push(Reverse((offer, link.to)));
                }
            }
        }
    }
    Ok(order)
}

/// A graph in which the lengths to the first `known` vertices are given.
pub(super) struct Sweeper<'a> {
    known: usize,
    /// For each other vertex, its links to known vertices, and the rest.
    given: Vec<&'a [Link]>,
    open: Vec<&'a [Link]>,
    orders: Vec<Vec<usize>>,
}

impl<'a> Sweeper<'a> {
    pub fn new(graph: &'a Graph, orders: &[Vec<usize>], known: usize) -> Self {
        let (given, open): (_, Vec<_>) = (known..graph.vertices())
            .map(|vertex| graph.links(vertex))
            .map(|links| links.split_at(links.partition_point(|link| link.to < known)))
            .unzip();
        let is_open = |&vertex: &usize| vertex >= known && !open[vertex - known].is_empty();
        let orders =
            (orders.iter()).map(|order| order.iter().copied().filter(is_open).collect()).collect();
        Self { known, given, open, orders }
    }

    /// Fills in `lengths` past the known vertices. Lanes beyond `sources` stay infinite.
    pub fn solve(&self, sources: &[usize], lengths: &mut [Lanes], context: Context) -> Result<()> {
        vectorized!(context.arch, |_simd| {
            for (vertex, links) in (self.known..).zip(&self.given) {
                lengths[vertex] = relax([f64::INFINITY; LANES], links, lengths);
            }
            for (lane, &source) in sources.iter().enumerate() {
                lengths[source][lane] = 0.0;
            }
            let mut stale = vec![true; lengths.len()];
            for order in self.orders.iter().cycle() {
                context.control.check()?;
                if !self.sweep(order.iter().rev(), lengths, &mut stale)
                    || !self.sweep(order.iter(), lengths, &mut stale)
                {
                    break;
                }
            }
            Ok(())
        })
    }

    /// Updates each vertex of which a neighbour has changed, and tells whether any changed.
    #[inline(always)]
    fn sweep(
        &self,
        order: impl Iterator<Item = &'a usize>,
        lengths: &mut [Lanes],
        stale: &mut [bool],
    ) -> bool {
        let mut changed = false;
        for &vertex in order {
            if !std::mem::take(&mut stale[vertex]) {
                continue;
            }
            let (links, old) = (self.open[vertex - self.known], lengths[vertex]);
            let new = relax(old, links, lengths);
            if (0..LANES).fold(false, |lower, lane| lower | (new[lane] < old[lane])) {
                lengths[vertex] = new;
                changed = true;
                for link in links {
                    stale[link.to] = true;
                }
            }
        }
        changed
    }
}

#[inline(always)]
fn relax(mut best: Lanes, links: &[Link], lengths: &[Lanes]) -> Lanes {
    for link in links {
        let offers = &lengths[link.to];
        for lane in 0..LANES {
            best[lane] = lesser(offers[lane] + link.length, best[lane]);
        }
    }
    best
}
