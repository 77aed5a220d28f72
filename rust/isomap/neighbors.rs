//! Exact nearest neighbours in a k-d tree, with one query in each vector lane.
//!
//! In few dimensions the tree prunes nearly everything. In many it prunes little, and the search
//! becomes a blocked brute force that meets its likeliest neighbours first.

use std::ops::Range;

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::{Context, Rows};
use crate::Result;
use crate::error::try_zeroed;

const LEAF: usize = 64;
/// Queries in one task: a whole number of vector pairs on every CPU.
const GROUP: usize = 16;
/// Points whose distances are summed side by side, to keep the multipliers busy.
const TILE: usize = 4;

/// A point and its squared distance. Ties go to the lower index, whatever the order of search.
#[derive(Clone, Copy, PartialEq, PartialOrd, bytemuck::Zeroable)]
pub struct Neighbor {
    pub squared: f64,
    pub index: usize,
}

/// A point to search from, and the label of the points that it must pass over.
#[derive(Clone, Copy)]
pub struct Query<'a> {
    pub point: &'a [f64],
    pub skip: Option<usize>,
}

struct Node {
    span: Range<usize>,
    /// The least and the greatest value in each column.
    bounds: Vec<[f64; 2]>,
    children: Option<Box<[Node; 2]>>,
}

impl Node {
    fn grow(points: Rows, order: &mut [usize], start: usize, leaf: usize) -> Self {
        let mut bounds = vec![[f64::INFINITY, f64::NEG_INFINITY]; points.width];
        for &index in &*order {
            for ([low, high], &value) in bounds.iter_mut().zip(points.row(index)) {
                (*low, *high) = (low.min(value), high.max(value));
            }
        }
        let span = start..start + order.len();
        let children = (order.len() > leaf).then(|| {
            let spread = |column: usize| bounds[column][1] - bounds[column][0];
            let widest = (0..points.width).max_by(|&a, &b| spread(a).total_cmp(&spread(b)));
            let value = |index: usize| points.row(index)[widest.unwrap_or(0)];
            let half = (order.len() / 2).next_multiple_of(GROUP);
            order.select_nth_unstable_by(half, |&a, &b| value(a).total_cmp(&value(b)));
            let (left, right) = order.split_at_mut(half);
            Box::new(Into::into(rayon::join(
                || Self::grow(points, left, start, leaf),
                || Self::grow(points, right, start + half, leaf),
            )))
        });
        Self {
            span,
            bounds,
            children,
        }
    }
}

pub struct Tree<'a> {
    points: Rows<'a>,
    /// The points from leaf to leaf, so that those which are close in the list are close in space.
    pub order: Vec<usize>,
    root: Node,
}

impl<'a> Tree<'a> {
    /// Indexes `points` as finely as pays for so many queries.
    pub fn new(points: Rows<'a>, queries: usize) -> Self {
        let leaf = LEAF.max(points.count() * GROUP / queries.max(1));
        let mut order: Vec<usize> = (0..points.count()).collect();
        let root = Node::grow(points, &mut order, 0, leaf);
        Self {
            points,
            order,
            root,
        }
    }

    /// The `k` nearest points to each query, nearest first. Consecutive queries should be close.
    /// At least `k` points must have a label other than the query's `skip`.
    pub fn search(
        &self,
        queries: &[Query],
        labels: &[usize],
        k: usize,
        context: Context,
    ) -> Result<Vec<Neighbor>> {
        let mut found = try_zeroed(queries.len() * k)?;
        context.control.expect(queries.len());
        let groups = queries
            .par_chunks(GROUP)
            .zip(found.par_chunks_mut(GROUP * k));
        groups.try_for_each(|(queries, found)| {
            context.control.check()?;
            context.arch.dispatch(Search {
                tree: self,
                labels,
                queries,
                found,
            });
            context.control.advance(queries.len());
            Ok(())
        })?;
        Ok(found)
    }
}

struct Search<'a> {
    tree: &'a Tree<'a>,
    labels: &'a [usize],
    queries: &'a [Query<'a>],
    found: &'a mut [Neighbor],
}

/// One value for each query of a pass.
type Pair<S> = [<S as Simd>::f64s; 2];

impl WithSimd for Search<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(self, simd: S) {
        let (lanes, k) = (2 * S::F64_LANES, self.found.len() / self.queries.len());
        let Tree {
            points,
            order,
            root,
        } = self.tree;
        self.found.fill(Neighbor {
            squared: f64::INFINITY,
            index: usize::MAX,
        });
        for (queries, found) in self
            .queries
            .chunks(lanes)
            .zip(self.found.chunks_mut(lanes * k))
        {
            let mut columns = vec![[simd.splat_f64s(0.0); 2]; points.width];
            // The distance that a point must not exceed to matter; unused lanes accept none.
            let mut limits = [simd.splat_f64s(-1.0); 2];
            for (lane, query) in queries.iter().enumerate() {
                lanes_mut::<S>(&mut limits)[lane] = f64::INFINITY;
                for (column, &value) in columns.iter_mut().zip(query.point) {
                    lanes_mut::<S>(column)[lane] = value;
                }
            }
            let mut pending = vec![(root, [simd.splat_f64s(0.0); 2])];
            while let Some((node, gap)) = pending.pop() {
                if !any_within(simd, gap, limits) {
                    continue;
                }
                if let Some([left, right]) = node.children.as_deref() {
                    let mut both = [
                        (left, to_box(simd, &columns, &left.bounds)),
                        (right, to_box(simd, &columns, &right.bounds)),
                    ];
                    let left_lead = simd.sub_f64s(both[1].1[0], both[0].1[0]);
                    if simd.reduce_sum_f64s(left_lead) > 0.0 {
                        both.swap(0, 1);
                    }
                    pending.extend(both);
                    continue;
                }
                for tile in order[node.span.clone()].chunks(TILE) {
                    let rows = std::array::from_fn(|i| points.row(tile[i.min(tile.len() - 1)]));
                    for (&index, mut sums) in tile.iter().zip(to_points(simd, &columns, rows)) {
                        if !any_within(simd, sums, limits) {
                            continue;
                        }
                        let (sums, limits) =
                            (lanes_mut::<S>(&mut sums), lanes_mut::<S>(&mut limits));
                        let mut near = (0..lanes).fold(0u32, |near, lane| {
                            near | u32::from(sums[lane] <= limits[lane]) << lane
                        });
                        while near != 0 {
                            let lane = near.trailing_zeros() as usize;
                            near &= near - 1;
                            if queries[lane]
                                .skip
                                .is_none_or(|skip| skip != self.labels[index])
                            {
                                let best = &mut found[lane * k..][..k];
                                insert(
                                    best,
                                    Neighbor {
                                        squared: sums[lane],
                                        index,
                                    },
                                );
                                limits[lane] = best[k - 1].squared;
                            }
                        }
                    }
                }
            }
        }
    }
}

#[inline(always)]
fn lanes_mut<S: Simd>(pair: &mut Pair<S>) -> &mut [f64] {
    bytemuck::cast_slice_mut(pair)
}

#[inline(always)]
fn any_within<S: Simd>(simd: S, sums: Pair<S>, limits: Pair<S>) -> bool {
    let within = simd.or_m64s(
        simd.less_than_or_equal_f64s(sums[0], limits[0]),
        simd.less_than_or_equal_f64s(sums[1], limits[1]),
    );
    simd.first_true_m64s(within) < S::F64_LANES
}

/// Sums squared differences: expanding the square would lose duplicates and small gaps.
#[inline(always)]
fn to_points<S: Simd>(simd: S, columns: &[Pair<S>], rows: [&[f64]; TILE]) -> [Pair<S>; TILE] {
    let mut sums = [[simd.splat_f64s(0.0); 2]; TILE];
    assert!(rows.iter().all(|row| row.len() == columns.len()));
    for (column, queries) in columns.iter().enumerate() {
        for (sums, row) in sums.iter_mut().zip(rows) {
            for (sum, &query) in sums.iter_mut().zip(queries) {
                let gap = simd.sub_f64s(query, simd.splat_f64s(row[column]));
                *sum = simd.mul_add_e_f64s(gap, gap, *sum);
            }
        }
    }
    sums
}

/// Rounds as `to_points` does, so it never exceeds the distance to a point in the box.
#[inline(always)]
fn to_box<S: Simd>(simd: S, columns: &[Pair<S>], bounds: &[[f64; 2]]) -> Pair<S> {
    let mut sums = [simd.splat_f64s(0.0); 2];
    for (queries, &[low, high]) in columns.iter().zip(bounds) {
        for (sum, &query) in sums.iter_mut().zip(queries) {
            let raised = simd.max_f64s(query, simd.splat_f64s(low));
            let gap = simd.sub_f64s(query, simd.min_f64s(raised, simd.splat_f64s(high)));
            *sum = simd.mul_add_e_f64s(gap, gap, *sum);
        }
    }
    sums
}

#[inline(always)]
fn insert(best: &mut [Neighbor], candidate: Neighbor) {
    let mut place = best.len();
    while place > 0 && candidate < best[place - 1] {
        if place < best.len() {
            best[place] = best[place - 1];
        }
        place -= 1;
    }
    if place < best.len() {
        best[place] = candidate;
    }
}
