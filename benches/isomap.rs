//! Each stage of Isomap on 2,000 simulated rows of 25 columns.

use creditrs::Control;
use creditrs::isomap::{
    Context, Dimensions, Projection, Rows, Table, all_pairs, embed, neighbor_graph, project,
};
use criterion::{Criterion, criterion_group, criterion_main};
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

const N: usize = 2000;
const COLUMNS: usize = 25;
const K: usize = 7;

fn stages(criterion: &mut Criterion) {
    let mut rng = Xoshiro256PlusPlus::seed_from_u64(0);
    let mut values = Vec::new();
    for _ in 0..N {
        let factors: [f64; 8] = rng.random();
        values.extend((0..COLUMNS).map(|column| factors[column % 8] + 0.7 * rng.random::<f64>()));
    }
    let control = Control::default();
    let context = Context::new(&control);
    let points = Rows::new(&values, COLUMNS).unwrap();
    let mut group = criterion.benchmark_group("isomap");
    group.sample_size(20);

    let link = || neighbor_graph(points, K, context).unwrap().0;
    group.bench_function("neighbors", |bencher| bencher.iter(link));

    let (graph, mut lengths) = (link(), vec![0.0; N * N]);
    let mut solve = || all_pairs(&graph, &mut lengths, context).unwrap();
    solve();
    group.bench_function("paths", |bencher| bencher.iter(&mut solve));

    let mut scale = || embed(&mut lengths, N, Dimensions::Exactly(12), context).unwrap();
    group.bench_function("embed", |bencher| bencher.iter(&mut scale));

    let found = scale();
    let table = Table::new(&lengths, N, N).unwrap();
    let projection =
        Projection { weights: Rows::new(&found.weights, N).unwrap(), means: &found.means };
    group.bench_function("project", |bencher| {
        bencher.iter(|| project(points, points, K, table, projection, context).unwrap())
    });
}

criterion_group!(benches, stages);
criterion_main!(benches);
