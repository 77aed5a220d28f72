//! Fitting and scoring a relevance vector machine on simulated rows.

use creditrs::rvm::{Kernel, Sample, Settings, Shape, fit};
use creditrs::{Control, simd};
use criterion::{Criterion, criterion_group, criterion_main};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const WIDTH: usize = 12;

fn simulate(rows: usize) -> (Vec<f64>, Vec<usize>) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let values: Vec<f64> = (0..rows * WIDTH).map(|_| rng.random_range(-1.7..1.7)).collect();
    let label = |row: &[f64]| usize::from(row[0] + row[1] * row[2] > rng.random_range(-1.0..2.0));
    let labels = values.chunks(WIDTH).map(label).collect();
    (values, labels)
}

fn benches(criterion: &mut Criterion) {
    let kernel =
        Kernel { shape: Shape::Rbf, gamma: 0.05, degree: 3, coef0: 0.0, arch: simd::arch() };
    let settings =
        Settings { tolerance: 0.01, max_passes: 300, max_vectors: 1000, cache_bytes: 800_000_000 };
    let control = Control::default();
    for rows in [320, 2000] {
        let (values, labels) = simulate(rows);
        let sample = Sample::new(&values, WIDTH, &labels, &vec![1.0; rows]).unwrap();
        criterion.bench_function(&format!("rvm/fit/{rows}"), |bencher| {
            bencher.iter(|| fit(&sample, kernel, settings, &control).unwrap());
        });
    }
    let (rows, vectors) = (simulate(5000).0, simulate(40).0);
    criterion.bench_function("rvm/score/5000", |bencher| {
        bencher.iter(|| kernel.expand(&rows, &vectors, WIDTH, &[1.0; 40], 1, &control).unwrap());
    });
}

criterion_group!(group, benches);
criterion_main!(group);
