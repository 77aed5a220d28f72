//! Invariants that need no Python. tests/reference has the plain definition of each node.

use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::bins::{Edges, MAX_BINS, MISSING};
use super::*;
use crate::{Control, Error};

/// Six uniform columns with gaps, and three classes that the first two decide.
pub(super) fn training(rows: usize) -> (Array2<f64>, TrainingSet) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(1);
    let mut x = Array2::from_shape_simple_fn((rows, 6), || rng.random::<f64>());
    let labels: Vec<_> = x.outer_iter().map(|row| (1.5 * (row[0] + row[1])) as u32).collect();
    x.column_mut(5).mapv_inplace(|value| (9.0 * value).floor());
    x.mapv_inplace(|value| if rng.random_bool(0.05) { f64::NAN } else { value });
    let columns = (0..6).map(|column| Column { categorical: column == 5, direction: 0 }).collect();
    let target = Target { labels: &labels, classes: 3, ..Target::default() };
    let training = TrainingSet::new(x.view(), columns, target, &Control::default()).unwrap();
    (x, training)
}

fn settings() -> Settings {
    Settings { trees: 12, ..Settings::new(6) }
}

#[test]
fn bins_keep_order_and_are_even_beside_a_common_value() {
    let values = (0..30_000).map(|row| if row % 2 == 0 { 0.0 } else { f64::from(row - 15_000) });
    let x = Array2::from_shape_vec((30_001, 1), values.chain([f64::NAN]).collect()).unwrap();
    let edges = Edges::fit(x.view(), super::bins::MAX_BINS, &Control::default()).unwrap();
    let bytes = edges.bin(x.view(), &Control::default()).unwrap();
    assert_eq!(bytes[30_000], MISSING);
    assert!(bytes[1..30_000].iter().step_by(2).is_sorted());
    assert!(edges.0[0].len() > MAX_BINS * 9 / 10);
    assert!(bytes.iter().filter(|&&byte| byte == bytes[0]).count() < 15_010);
}

#[test]
fn importances_are_those_of_the_fit_and_ranges_of_refits_do_not_matter() {
    let ((_, training), control) = (training(300), Control::default());
    let fitted = fit(&training, &settings(), &[(0..6).collect()], &control).unwrap();
    let real = importances(&training, &settings(), &control).unwrap();
    assert_eq!(real, fitted.importances[0]);
    let nulls = null_scores(&training, &settings(), 1..4, &control).unwrap();
    assert_eq!(nulls[1..], null_scores(&training, &settings(), 2..4, &control).unwrap());
    assert!(nulls.iter().all(|null| null[0] < real.score[0]));
}

#[test]
fn arrays_restore_the_trees_and_both_walks_agree() {
    let ((x, training), control) = (training(700), Control::default());
    let settings = Settings { alpha: 1.0, ..settings() };
    let trees = fit(&training, &settings, &[], &control).unwrap().trees;
    assert_eq!(Trees::from_arrays(&trees.to_arrays()).unwrap(), trees);
    assert_eq!(trees.predict(x.view(), &control).unwrap(), trees.predict_here(x.view()).unwrap());
}

#[test]
fn a_stopped_fit_ends() {
    let control = Control::default();
    control.stop();
    assert!(matches!(fit(&training(100).1, &settings(), &[], &control), Err(Error::Interrupted)));
}
