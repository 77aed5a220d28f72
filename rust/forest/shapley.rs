//! Exact, path-dependent Shapley values of an ensemble's output.
//!
//! On the path to a leaf, let z be the share of training weight that passes a column's splits,
//! and o be 1 if the row passes them too, else 0. The leaf gives that column its value times
//! (o - z) ∫ Π (z' (1 - t) + o' t) dt over the path's other columns, for t from 0 to 1. The
//! integrand is a polynomial, so Gauss-Legendre quadrature is exact. Products are carried down
//! the tree and sums back up, for a block of rows at once.

use std::f64::consts::PI;

use fearless_simd::prelude::*;
use fearless_simd::{dispatch, f64x8, mask64x8};
use fearless_simd_macros::simd;
use ndarray::ArrayView2;
use rayon::prelude::*;

use super::bins::Value;
use super::predict::Trees;
use super::top_splits::{BlockColumn, go_right};
use super::tree::{LEAF, Tree};
use crate::{Control, Result, ensure};

/// One row to each bit of a word.
const ROWS: usize = 64;
type Lanes = [f64; ROWS];

/// The step from a split to one child.
#[derive(Clone, Copy)]
struct Edge {
    split: usize,
    right: bool,
    depth: usize,
    /// The depth of the last edge above with the same column, or 0.
    twin: usize,
    /// The column's z with this edge, and without it.
    share: f64,
    share_before: f64,
    /// The output, if the child is a leaf.
    value: Option<f64>,
}

/// A tree's edges in depth-first order, and what it takes to integrate over them.
struct Plan {
    edges: Vec<Edge>,
    depth: usize,
    /// Quadrature points and weights on [0, 1].
    points: Vec<(f64, f64)>,
    mean: f64,
}

impl Trees {
    /// The mean of the outputs weighted by `weights`, and each row's Shapley values about it.
    pub fn shapley<T: Value>(
        &self,
        x: ArrayView2<T>,
        weights: &[f64],
        control: &Control,
    ) -> Result<(f64, Vec<f64>)> {
        ensure!(weights.len() == self.outputs, "expected {} weights, one an output", self.outputs);
        let plans: Vec<_> =
            self.trees.par_iter().map(|tree| Plan::new(tree, weights, self.count())).collect();
        let width = self.width();
        let values = self.by_blocks(x, width, control, |block, out| {
            let mut sweep = Sweep::default();
            for (part, out) in out.chunks_mut(ROWS * width).enumerate() {
                sweep.by_column = vec![[0.0; ROWS]; width];
                for (tree, plan) in self.trees.iter().zip(&plans) {
                    control.check()?;
                    dispatch!(crate::simd::level(), simd => add_tree(simd, &mut sweep, tree, plan, block, part));
                }
                for (row, out) in out.chunks_mut(width).enumerate() {
                    out.iter_mut().zip(&sweep.by_column).for_each(|(value, lanes)| *value = lanes[row]);
                }
            }
            Ok(())
        })?;
        Ok((plans.iter().map(|plan| plan.mean).sum(), values))
    }
}

impl Plan {
    fn new(tree: &Tree, weights: &[f64], trees: usize) -> Self {
        let covers = tree.split_covers();
        let value = |leaf: u32| {
            let outputs = tree.values[leaf as usize * weights.len()..].iter().zip(weights);
            outputs.map(|(&output, weight)| f64::from(output) * weight).sum::<f64>() / trees as f64
        };
        let weighted = (0..).zip(&tree.covers).map(|(leaf, &cover)| value(leaf) * f64::from(cover));
        let mean = weighted.sum::<f64>() / tree.cover(tree.root(), &covers);

        let (mut edges, mut path) = (Vec::new(), Vec::<Edge>::new());
        let (mut deepest, mut most_columns) = (0, 0);
        let mut waiting = Vec::new();
        if !tree.splits.is_empty() {
            waiting.extend([(0, true, 1), (0, false, 1)]);
        }
        while let Some((split, right, depth)) = waiting.pop() {
            path.truncate(depth - 1);
            let column = tree.splits[split].column;
            let twin = path.iter().rfind(|edge| tree.splits[edge.split].column == column);
            let (twin, share_before) = twin.map_or((0, 1.0), |edge| (edge.depth, edge.share));
            let child = tree.splits[split].children[usize::from(right)];
            let share = share_before * tree.cover(child, &covers) / covers[split];
            let value = child.checked_sub(LEAF).map(value);
            if value.is_none() {
                waiting.extend([
                    (child as usize, true, depth + 1),
                    (child as usize, false, depth + 1),
                ]);
            }
            path.push(Edge { split, right, depth, twin, share, share_before, value });
            edges.push(path[depth - 1]);
            deepest = depth.max(deepest);
            most_columns = path.iter().filter(|edge| edge.twin == 0).count().max(most_columns);
        }
        Self { edges, depth: deepest, points: gauss_legendre(most_columns.div_ceil(2)), mean }
    }
}

/// Points and weights on [0, 1], by Newton's method on the Legendre polynomial of this degree.
fn gauss_legendre(degree: usize) -> Vec<(f64, f64)> {
    let n = degree as f64;
    let point = |index: usize| {
        let (mut x, mut slope) = ((PI * (index as f64 + 0.75) / (n + 0.5)).cos(), 1.0);
        for _ in 0..6 {
            let (value, previous) = (1..=degree)
                .map(|k| k as f64)
                .fold((1.0, 0.0), |(p, q), k| (((2.0 * k - 1.0) * x * p - (k - 1.0) * q) / k, p));
            slope = n * (x * value - previous) / (x * x - 1.0);
            x -= value / slope;
        }
        ((x + 1.0) / 2.0, 1.0 / ((1.0 - x * x) * slope * slope))
    };
    (0..degree).map(point).collect()
}

/// The state along the current path, with one entry a depth, or a depth and point.
#[derive(Default)]
struct Sweep {
    by_column: Vec<Lanes>,
    /// The rows that go right at the split, and those with o = 1 for the edge's column.
    right: Vec<u64>,
    passing: Vec<u64>,
    products: Vec<Lanes>,
    sums: Vec<Lanes>,
    path: Vec<Edge>,
}

#[simd]
fn add_tree<S: Simd>(
    simd: S,
    sweep: &mut Sweep,
    tree: &Tree,
    plan: &Plan,
    block: &[BlockColumn],
    part: usize,
) {
    let points = plan.points.len();
    sweep.right.resize(plan.depth + 1, 0);
    sweep.passing.resize(plan.depth + 1, u64::MAX);
    sweep.products.resize((plan.depth + 1) * points, [0.0; ROWS]);
    sweep.sums.resize((plan.depth + 1) * points, [0.0; ROWS]);
    sweep.products[..points].fill([1.0; ROWS]);
    sweep.sums[..points].fill([0.0; ROWS]);
    for edge in &plan.edges {
        while sweep.path.len() >= edge.depth {
            climb(simd, sweep, tree, plan);
        }
        if !edge.right {
            let split = &tree.splits[edge.split];
            let bytes = &block[usize::from(split.column)].as_chunks().0[part];
            sweep.right[edge.depth] = go_right(simd, tree, split, bytes).to_bitmask();
        }
        let before = sweep.passing[edge.twin];
        let now =
            before & if edge.right { sweep.right[edge.depth] } else { !sweep.right[edge.depth] };
        sweep.passing[edge.depth] = now;
        for (point, &(t, _)) in plan.points.iter().enumerate() {
            let (off, off_before) = (edge.share * (1.0 - t), edge.share_before * (1.0 - t));
            let inverse = (off_before + t).recip();
            let factors = [(off + t) * inverse, off * inverse, edge.share / edge.share_before];
            let index = edge.depth * points + point;
            for at in (0..ROWS).step_by(8) {
                let above = load(simd, &sweep.products[index - points], at);
                let product = above * by_case(simd, now >> at, before >> at, factors);
                product.store_slice(&mut sweep.products[index][at..at + 8]);
                (product * edge.value.unwrap_or(0.0))
                    .store_slice(&mut sweep.sums[index][at..at + 8]);
            }
        }
        sweep.path.push(*edge);
    }
    while !sweep.path.is_empty() {
        climb(simd, sweep, tree, plan);
    }
}

/// Leaves the deepest edge: credits its column for all leaves below, in place of the credit
/// that the column's edge above will give them, and passes their sum up.
#[inline(always)]
fn climb<S: Simd>(simd: S, sweep: &mut Sweep, tree: &Tree, plan: &Plan) {
    let Some(edge) = sweep.path.pop() else { return };
    let points = plan.points.len();
    let (now, before) = (sweep.passing[edge.depth], sweep.passing[edge.twin]);
    let credit = &mut sweep.by_column[usize::from(tree.splits[edge.split].column)];
    for (point, &(t, weight)) in plan.points.iter().enumerate() {
        let passed = |z: f64| (1.0 - z) / (z * (1.0 - t) + t);
        let earlier = passed(edge.share_before);
        let factors =
            [weight * (passed(edge.share) - earlier), weight * (1.0 / (t - 1.0) - earlier), 0.0];
        let index = edge.depth * points + point;
        for at in (0..ROWS).step_by(8) {
            let sum = load(simd, &sweep.sums[index], at);
            let credited =
                load(simd, credit, at) + sum * by_case(simd, now >> at, before >> at, factors);
            credited.store_slice(&mut credit[at..at + 8]);
            let above = &mut sweep.sums[index - points];
            (load(simd, above, at) + sum).store_slice(&mut above[at..at + 8]);
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, lanes: &Lanes, at: usize) -> f64x8<S> {
    f64x8::from_slice(simd, &lanes[at..at + 8])
}

/// For eight rows, one of three numbers: for a row that still passes the column's splits, that
/// fails here, or that failed above.
#[inline(always)]
fn by_case<S: Simd>(simd: S, now: u64, before: u64, cases: [f64; 3]) -> f64x8<S> {
    let failed = mask64x8::from_bitmask(simd, before)
        .select(f64x8::splat(simd, cases[1]), f64x8::splat(simd, cases[2]));
    mask64x8::from_bitmask(simd, now).select(f64x8::splat(simd, cases[0]), failed)
}
