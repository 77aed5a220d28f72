//! Exact nearest neighbours, with one query in each vector lane.
//!
//! Rough distances, with a margin for their rounding, rule out nodes and points; the few that
//! remain are measured exactly. In many dimensions the tree prunes little, and the search becomes
//! a blocked brute force that meets its likeliest neighbours first.

use pulp::{Simd, WithSimd};
use rayon::prelude::*;

use super::Context;
use super::rows::sum_pairs;
use super::tree::{GROUP, Tree};
use crate::Result;
use crate::error::try_zeroed;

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

/// The `k` nearest points to each query, nearest first. Consecutive queries should be close.
/// At least `k` points must have a label other than the query's `skip`.
pub fn search(
    tree: &Tree,
    queries: &[Query],
    labels: &[usize],
    k: usize,
    context: Context,
) -> Result<Vec<Neighbor>> {
    let mut found = try_zeroed(queries.len() * k)?;
    context.control.expect(queries.len());
    let groups = queries.par_chunks(GROUP).zip(found.par_chunks_mut(GROUP * k));
    groups.try_for_each(|(queries, found)| {
        context.control.check()?;
        found.fill(Neighbor { squared: f64::INFINITY, index: usize::MAX });
        context.arch.dispatch(Search { tree, labels, k, queries, found });
        context.control.advance(queries.len());
        Ok(())
    })?;
    Ok(found)
}

struct Search<'a> {
    tree: &'a Tree<'a>,
    labels: &'a [usize],
    k: usize,
    queries: &'a [Query<'a>],
    found: &'a mut [Neighbor],
}

/// One value for each query of a pass.
type Pair<S> = [<S as Simd>::f32s; 2];

impl WithSimd for Search<'_> {
    type Output = ();

    #[inline(always)]
    fn with_simd<S: Simd>(mut self, simd: S) {
        for first in (0..self.queries.len()).step_by(2 * S::F32_LANES) {
            self.pass(simd, first);
        }
    }
}

impl Search<'_> {
    /// Searches for as many queries from `first` on as two vectors hold.
    #[inline(always)]
    fn pass<S: Simd>(&mut self, simd: S, first: usize) {
        let (tree, width) = (self.tree, self.tree.points.width);
        let count = (2 * S::F32_LANES).min(self.queries.len() - first);
        // The queries' rough values by column; unused lanes repeat the last query.
        let mut columns = vec![[simd.splat_f32s(0.0); 2]; width + 1];
        let mut rough = vec![0.0; width + 1];
        for lane in 0..2 * S::F32_LANES {
            if lane < count {
                tree.roughen(self.queries[first + lane].point, &mut rough);
            }
            for (column, &value) in columns.iter_mut().zip(&rough) {
                lanes::<S>(column)[lane] = value;
            }
        }
        let (mut norms, columns) = (columns[width], &columns[..width]);
        // A rough distance beyond its lane's limit cannot belong to a neighbour.
        let mut limits = [simd.splat_f32s(f32::NEG_INFINITY); 2];
        lanes::<S>(&mut limits)[..count].fill(f32::INFINITY);
        let mut pending = vec![(&tree.root, [simd.splat_f32s(0.0); 2])];
        while let Some((node, gap)) = pending.pop() {
            if all_beyond(simd, gap, limits) {
                continue;
            }
            if let Some([left, right]) = node.children.as_deref() {
                let to_left = to_box(simd, columns, &left.bounds);
                let to_right = to_box(simd, columns, &right.bounds);
                if simd.reduce_sum_f32s(simd.sub_f32s(to_right[0], to_left[0])) > 0.0 {
                    pending.extend([(right, to_right), (left, to_left)]);
                } else {
                    pending.extend([(left, to_left), (right, to_right)]);
                }
                continue;
            }
            for start in node.span.clone().step_by(TILE) {
                let place = |i: usize| (start + i).min(node.span.end - 1);
                let rows = std::array::from_fn(|i| &tree.rough[place(i) * (width + 1)..][..=width]);
                let tile = to_points(simd, columns, norms, rows);
                for (place, mut sums) in (start..node.span.end).zip(tile) {
                    if all_beyond(simd, sums, limits) {
                        continue;
                    }
                    let (sums, limits) = (lanes::<S>(&mut sums), lanes::<S>(&mut limits));
                    let beyond = |lane: usize| u64::from(sums[lane] > limits[lane]) << lane;
                    let mut near =
                        !(0..sums.len()).fold(u64::MAX << count, |all, i| all | beyond(i));
                    while near != 0 {
                        let lane = near.trailing_zeros() as usize;
                        near &= near - 1;
                        let worst = self.offer(first + lane, tree.order[place]);
                        limits[lane] = limit(worst, lanes::<S>(&mut norms)[lane], width);
                    }
                }
            }
        }
    }

    /// Measures a point exactly and keeps it if it is near. Returns the farthest distance kept.
    #[inline(always)]
    fn offer(&mut self, query: usize, index: usize) -> f64 {
        let best = &mut self.found[query * self.k..][..self.k];
        let Query { point, skip } = self.queries[query];
        if skip.is_none_or(|skip| skip != self.labels[index]) {
            let squared = sum_pairs(point, self.tree.points.row(index), |a, b| (a - b) * (a - b));
            let mut candidate = Neighbor { squared, index };
            let place = best.iter().rposition(|kept| *kept < candidate).map_or(0, |i| i + 1);
            for kept in &mut best[place..] {
                std::mem::swap(kept, &mut candidate);
            }
        }
        best[self.k - 1].squared
    }
}

/// The most that a squared distance can come to in rough arithmetic. Its error is a share of both
/// squared norms, and the point's is at most twice the sum of the query's and the distance.
#[inline(always)]
fn limit(squared: f64, query_norm: f32, width: usize) -> f32 {
    let share = 8.0 * (width + 4) as f32 * f32::EPSILON;
    let sum = squared as f32 + query_norm;
    // Near overflow, or among numbers that underflow, rough distances tell nothing.
    if sum > 1e30 { f32::INFINITY } else { squared as f32 + share * sum + 1e-30 }
}

#[inline(always)]
fn lanes<S: Simd>(pair: &mut Pair<S>) -> &mut [f32] {
    bytemuck::cast_slice_mut(pair)
}

/// False for NaN, which overflow can give.
#[inline(always)]
fn all_beyond<S: Simd>(simd: S, sums: Pair<S>, limits: Pair<S>) -> bool {
    let beyond = simd.and_m32s(
        simd.greater_than_f32s(sums[0], limits[0]),
        simd.greater_than_f32s(sums[1], limits[1]),
    );
    simd.first_true_m32s(simd.not_m32s(beyond)) >= S::F32_LANES
}

#[inline(always)]
fn to_points<S: Simd>(
    simd: S,
    columns: &[Pair<S>],
    norms: Pair<S>,
    rows: [&[f32]; TILE],
) -> [Pair<S>; TILE] {
    let mut sums = [[simd.splat_f32s(0.0); 2]; TILE];
    assert!(rows.iter().all(|row| row.len() > columns.len()));
    for (column, queries) in columns.iter().enumerate() {
        for (sums, row) in sums.iter_mut().zip(rows) {
            for (sum, &query) in sums.iter_mut().zip(queries) {
                *sum = simd.mul_add_e_f32s(query, simd.splat_f32s(row[column]), *sum);
            }
        }
    }
    for (sums, row) in sums.iter_mut().zip(rows) {
        for (sum, norm) in sums.iter_mut().zip(norms) {
            let both = simd.add_f32s(norm, simd.splat_f32s(row[columns.len()]));
            *sum = simd.mul_add_e_f32s(*sum, simd.splat_f32s(-2.0), both);
        }
    }
    sums
}

#[inline(always)]
fn to_box<S: Simd>(simd: S, columns: &[Pair<S>], bounds: &[[f32; 2]]) -> Pair<S> {
    let mut sums = [simd.splat_f32s(0.0); 2];
    for (queries, &[low, high]) in columns.iter().zip(bounds) {
        for (sum, &query) in sums.iter_mut().zip(queries) {
            let raised = simd.max_f32s(query, simd.splat_f32s(low));
            let gap = simd.sub_f32s(query, simd.min_f32s(raised, simd.splat_f32s(high)));
            *sum = simd.mul_add_e_f32s(gap, gap, *sum);
        }
    }
    sums
}
