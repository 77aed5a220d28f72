//! The rounds of boosting.

use ndarray::ArrayView2;
use rand::SeedableRng;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::bins::Bins;
use super::grow::Grower;
use super::histogram::{MAX_BINS, Sums};
use super::loss::Target;
use crate::forest::{Arrays, Trees};
use crate::{Control, Result, ensure};

/// Counts are summed in single precision, which is exact up to here.
const MAX_ROWS: usize = 1 << 24;

#[derive(Clone, Debug)]
pub struct Settings {
    /// The number of trees.
    pub rounds: usize,
    /// The share of each Newton step that is taken.
    pub learning_rate: f32,
    pub max_leaves: usize,
    /// The fewest rows in a leaf.
    pub min_leaf: usize,
    /// Added to a leaf's curvature, which shrinks the steps of leaves with little evidence.
    pub l2: f32,
    /// The most bins for a column's observed values.
    pub bins: u8,
    /// How many columns a tree draws, and how many of those each node draws.
    pub tree_columns: usize,
    pub node_columns: usize,
    pub seed: u64,
}

/// Fits a booster.
///
/// With a direction of 1, the output never falls as that column rises; with -1 it never rises.
pub fn fit(
    x: ArrayView2<f64>,
    target: Target,
    directions: &[i8],
    settings: &Settings,
    control: &Control,
) -> Result<Trees> {
    let (rows, width) = x.dim();
    ensure!((1..=MAX_ROWS).contains(&rows), "boosting takes 1 to {MAX_ROWS} rows, not {rows}");
    ensure!((1..=u16::MAX.into()).contains(&width), "boosting cannot take {width} columns");
    ensure!(
        target.has_rows(rows) && directions.len() == width,
        "expected one target a row and one direction a column"
    );
    let Settings { rounds, min_leaf, tree_columns, node_columns, bins, max_leaves, l2, .. } =
        *settings;
    ensure!(
        ![rounds, min_leaf, tree_columns, node_columns].contains(&0)
            && bins > 1
            && max_leaves > 1
            && l2 > 0.0,
        "the booster's settings must be positive, with at least two bins and two leaves"
    );
    ensure!(usize::from(bins) < MAX_BINS, "the booster takes fewer than {MAX_BINS} bins");
    let bins = Bins::new(x, bins.into(), control)?;
    let rng = Xoshiro256PlusPlus::seed_from_u64(settings.seed);
    let mut grower = Grower::new(&bins, directions, settings, rng);
    let baseline = target.baseline()?;
    let (mut scores, mut derivatives) = (vec![baseline; rows], vec![Sums::default(); rows]);
    let mut trees = Arrays::default();
    control.expect(rounds);
    for _ in 0..rounds {
        control.check()?;
        target.derivatives(&scores, &mut derivatives);
        grower.grow(&derivatives, &mut scores, &mut trees);
        control.advance(1);
    }
    // `Trees` averages its trees, where a booster adds them to a baseline.
    trees.values.iter_mut().for_each(|value| *value = *value * rounds as f32 + baseline);
    trees.edge_counts = bins.edges.iter().map(|edges| edges.len() as u8).collect();
    trees.edges = bins.edges.concat();
    Trees::from_arrays(&trees)
}
