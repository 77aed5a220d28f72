//! The forest's kernels on simulated ratios.

use creditrs::Control;
use creditrs::forest::{Column, Rule, Settings, Target, TrainingSet, fit, null_scores};
use criterion::{Criterion, criterion_group, criterion_main};
use ndarray::Array2;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const COLUMNS: usize = 48;

fn forest(criterion: &mut Criterion) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let factors = Array2::from_shape_simple_fn((2000, 8), || rng.random::<f64>());
    let x = Array2::from_shape_fn((2000, COLUMNS), |(row, column)| {
        factors[(row, column % 8)] + 0.1 * (3.0 * (rng.random::<f64>() - 0.5)).tan()
    });
    let labels: Vec<_> = factors.outer_iter().map(|f| (2.5 * (f[0] + f[1])) as u32).collect();
    let control = Control::default();
    let bin = || {
        let target = Target { labels: &labels, classes: 5, ..Target::default() };
        TrainingSet::new(x.view(), vec![Column::default(); COLUMNS], target, &control).unwrap()
    };
    let training = bin();
    let tests = Settings { trees: 200, ..Settings::new(COLUMNS) };
    let cart = Settings { rule: Rule::Cart, bootstrap: true, ..tests.clone() };
    let columns = [(0..COLUMNS as u32).collect()];
    let trees = fit(&training, &cart, &[], &control).unwrap().trees;

    let mut group = criterion.benchmark_group("forest");
    group.sample_size(10);
    group.bench_function("bin", |b| b.iter(bin));
    for (name, settings, groupings) in [
        ("fit", &tests, &[][..]),
        ("fit_cart", &cart, &[]),
        ("fit_with_importance", &tests, &columns),
    ] {
        group.bench_function(name, |b| b.iter(|| fit(&training, settings, groupings, &control)));
    }
    group.bench_function("ten_null_refits", |b| {
        b.iter(|| null_scores(&training, &tests, 1..11, &control))
    });
    group.bench_function("predict", |b| b.iter(|| trees.predict(x.view(), &control)));
    let few = x.slice(ndarray::s![..128, ..]);
    group.bench_function("shapley", |b| {
        b.iter(|| trees.shapley(few, &[0.0, 1.0, 2.0, 3.0, 4.0], &control))
    });
    group.finish();
}

criterion_group!(benches, forest);
criterion_main!(benches);
