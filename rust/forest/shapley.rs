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
/// The rows of one vector.
const GROUP: usize = 8;
const GROUPS: usize = ROWS / GROUP;
type Group = [f64; GROUP];
type Lanes = [Group; GROUPS];

/// The step from a split to one child.
#[derive(Clone, Copy)]
struct Edge {
    split: usize,
    column: usize,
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

/// A quadrature point on [0, 1].
struct Point {
    t: f64,
    weight: f64,
    /// (o - z) / (z (1 - t) + o t) for a row with o = 0, whatever z is.
    failure: f64,
}

/// A tree's edges in depth-first order, and what it takes to integrate over them.
struct Plan {
    edges: Vec<Edge>,
    depth: usize,
    points: Vec<Point>,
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
                sweep.by_column = vec![Lanes::default(); width];
                for (tree, plan) in self.trees.iter().zip(&plans) {
                    control.check()?;
                    dispatch!(crate::simd::level(), simd => add_tree(simd, &mut sweep, tree, plan, block, part));
                }
                for (row, out) in out.chunks_mut(width).enumerate() {
                    out.iter_mut().zip(&sweep.by_column).for_each(|(value, lanes)| *value = lanes.as_flattened()[row]);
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
            let column = usize::from(tree.splits[split].column);
            let twin = path.iter().rfind(|edge| edge.column == column);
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
            path.push(Edge { split, column, right, depth, twin, share, share_before, value });
            edges.push(path[depth - 1]);
            deepest = depth.max(deepest);
            most_columns = path.iter().filter(|edge| edge.twin == 0).count().max(most_columns);
        }
        Self { edges, depth: deepest, points: gauss_legendre(most_columns.div_ceil(2)), mean }
    }
}

/// Points and weights on [0, 1], by Newton's method on the Legendre polynomial of this degree.
fn gauss_legendre(degree: usize) -> Vec<Point> {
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
        let t = (x + 1.0) / 2.0;
        Point { t, weight: 1.0 / ((1.0 - x * x) * slope * slope), failure: 1.0 / (t - 1.0) }
    };
    (0..degree).map(point).collect()
}

/// What an edge does at one quadrature point. Each array has a number for a row that still passes
/// the column's splits, for one that fails here, and for one that failed above.
#[derive(Clone, Copy, Default)]
struct Factors {
    /// 1 / (z (1 - t) + t), which the column's next edge divides out again.
    inverse: f64,
    /// Multiplies the product on the way down.
    down: [f64; 3],
    /// Turns the sum below into the column's credit, less what its edge above will give.
    credit: [f64; 3],
}

/// The state along the current path.
#[derive(Default)]
struct Sweep {
    by_column: Vec<Lanes>,
    /// By depth: the rows that go right at the split, and those with o = 1 for the edge's column.
    right: Vec<u64>,
    passing: Vec<u64>,
    /// By depth, then point.
    factors: Vec<Factors>,
    /// By depth, then group of rows, then point, so that a group's masks serve all its points.
    products: Vec<Group>,
    sums: Vec<Group>,
    /// The edges that lead to a split. One to a leaf is settled at once.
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
    sweep.start(plan);
    for edge in &plan.edges {
        while let Some(left) = sweep.path.pop_if(|above| above.depth >= edge.depth) {
            sweep.climb(simd, &left, plan);
        }
        if !edge.right {
            let split = &tree.splits[edge.split];
            let bytes = &block[edge.column].as_chunks().0[part];
            sweep.right[edge.depth] = go_right(simd, tree, split, bytes).to_bitmask();
        }
        let taken = if edge.right { sweep.right[edge.depth] } else { !sweep.right[edge.depth] };
        sweep.passing[edge.depth] = sweep.passing[edge.twin] & taken;
        sweep.set_factors(edge, plan);
        match edge.value {
            Some(value) => sweep.settle_leaf(simd, edge, value, plan),
            None => sweep.descend(simd, edge, plan),
        }
    }
    while let Some(left) = sweep.path.pop() {
        sweep.climb(simd, &left, plan);
    }
}

impl Sweep {
    #[inline(always)]
    fn start(&mut self, plan: &Plan) {
        let (depths, points) = (plan.depth + 1, plan.points.len());
        self.right.resize(depths, 0);
        self.passing.resize(depths, u64::MAX);
        self.factors.resize(depths * points, Factors::default());
        self.products.resize(depths * GROUPS * points, [0.0; GROUP]);
        self.sums.resize(depths * GROUPS * points, [0.0; GROUP]);
        self.factors[..points].fill(Factors { inverse: 1.0, ..Factors::default() });
        self.products[..GROUPS * points].fill([1.0; GROUP]);
    }

    #[inline(always)]
    fn set_factors(&mut self, edge: &Edge, plan: &Plan) {
        let points = plan.points.len();
        let (above, own) = self.factors.split_at_mut(edge.depth * points);
        let twins = &above[edge.twin * points..];
        let failed_above = edge.share / edge.share_before;
        for ((own, twin), point) in own.iter_mut().zip(twins).zip(&plan.points) {
            let off = edge.share * (1.0 - point.t);
            let inverse = (off + point.t).recip();
            let earlier = (1.0 - edge.share_before) * twin.inverse;
            let (passes, fails) = ((1.0 - edge.share) * inverse - earlier, point.failure - earlier);
            *own = Factors {
                inverse,
                down: [(off + point.t) * twin.inverse, off * twin.inverse, failed_above],
                credit: [point.weight * passes, point.weight * fails, 0.0],
            };
        }
    }

    /// Carries the products down an edge that leads to a split.
    #[inline(always)]
    fn descend<S: Simd>(&mut self, simd: S, edge: &Edge, plan: &Plan) {
        let points = plan.points.len();
        let factors = &self.factors[edge.depth * points..][..points];
        let (above, own) = parent_and_child(&mut self.products, edge.depth, points);
        for (group, (above, own)) in above.chunks(points).zip(own.chunks_mut(points)).enumerate() {
            let cases = Cases::new(simd, &self.passing, edge, group);
            for ((above, own), factors) in above.iter().zip(own).zip(factors) {
                (f64x8::from_slice(simd, above) * cases.choose(factors.down)).store_slice(own);
            }
        }
        self.path.push(*edge);
    }

    /// Goes down an edge to a leaf and back, without storing anything at the leaf's own depth.
    #[inline(always)]
    fn settle_leaf<S: Simd>(&mut self, simd: S, edge: &Edge, value: f64, plan: &Plan) {
        let points = plan.points.len();
        let factors = &self.factors[edge.depth * points..][..points];
        let products = parent_and_child(&mut self.products, edge.depth, points).0.chunks(points);
        let sums = parent_and_child(&mut self.sums, edge.depth, points).0.chunks_mut(points);
        let credits = &mut self.by_column[edge.column];
        for (group, ((products, sums), credit)) in products.zip(sums).zip(credits).enumerate() {
            let cases = Cases::new(simd, &self.passing, edge, group);
            let mut credited = f64x8::from_slice(simd, credit);
            for ((product, above), factors) in products.iter().zip(sums).zip(factors) {
                let sum = f64x8::from_slice(simd, product) * cases.choose(factors.down) * value;
                credited += sum * cases.choose(factors.credit);
                pass_up(simd, sum, above, edge);
            }
            credited.store_slice(credit);
        }
    }

    /// Leaves an edge: credits its column for all leaves below, and passes their sum up.
    #[inline(always)]
    fn climb<S: Simd>(&mut self, simd: S, edge: &Edge, plan: &Plan) {
        let points = plan.points.len();
        let factors = &self.factors[edge.depth * points..][..points];
        let (above, own) = parent_and_child(&mut self.sums, edge.depth, points);
        let groups = above.chunks_mut(points).zip(own.chunks(points));
        for (group, ((above, own), credit)) in
            groups.zip(&mut self.by_column[edge.column]).enumerate()
        {
            let cases = Cases::new(simd, &self.passing, edge, group);
            let mut credited = f64x8::from_slice(simd, credit);
            for ((above, own), factors) in above.iter_mut().zip(own).zip(factors) {
                let sum = f64x8::from_slice(simd, own);
                credited += sum * cases.choose(factors.credit);
                pass_up(simd, sum, above, edge);
            }
            credited.store_slice(credit);
        }
    }
}

/// The entries of the depth above, and those of `depth` itself.
#[inline(always)]
fn parent_and_child(
    all: &mut [Group],
    depth: usize,
    points: usize,
) -> (&mut [Group], &mut [Group]) {
    all[(depth - 1) * GROUPS * points..][..2 * GROUPS * points].split_at_mut(GROUPS * points)
}

/// The left edge comes first, so it starts its parent's sum.
#[inline(always)]
fn pass_up<S: Simd>(simd: S, sum: f64x8<S>, above: &mut Group, edge: &Edge) {
    let total = if edge.right { f64x8::from_slice(simd, above) + sum } else { sum };
    total.store_slice(above);
}

/// Which rows of a group pass a column's splits up to and with an edge, and without it.
struct Cases<S: Simd> {
    simd: S,
    now: mask64x8<S>,
    before: mask64x8<S>,
}

impl<S: Simd> Cases<S> {
    #[inline(always)]
    fn new(simd: S, passing: &[u64], edge: &Edge, group: usize) -> Self {
        let mask = |depth: usize| passing[depth] >> (GROUP * group);
        let now = mask64x8::from_bitmask(simd, mask(edge.depth));
        Self { simd, now, before: mask64x8::from_bitmask(simd, mask(edge.twin)) }
    }

    /// Gives each row the one of an array of `Factors` that applies to it.
    #[inline(always)]
    fn choose(&self, [passes, fails, failed]: [f64; 3]) -> f64x8<S> {
        let failure =
            self.before.select(f64x8::splat(self.simd, fails), f64x8::splat(self.simd, failed));
        self.now.select(f64x8::splat(self.simd, passes), failure)
    }
}
