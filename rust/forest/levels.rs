//! Putting a categorical column's levels in an order, so that a cut of the order is a subset.
//!
//! Two classes, or ordered ones, sort levels by mean class; for two classes that finds the best
//! subset. More classes sort them along the first principal component of their class shares
//! (Coppersmith, Hong and Hosking 1999), which avoids trying every subset.

use super::bytes::ByteSet;
use super::node::Node;

/// Steps towards the principal component. The order of levels settles long before the axis does.
const POWER_STEPS: usize = 6;

#[derive(Default)]
pub struct LevelOrder {
    /// The node's levels, in the order found.
    pub levels: Vec<u8>,
    /// For each level, its weight in each run less what the node's class shares would give it.
    surpluses: Vec<f32>,
    sizes: Vec<f32>,
    axis: Vec<f32>,
}

impl LevelOrder {
    /// Orders the levels among `values`, and writes each row's rank to `ranks`.
    pub fn rank(&mut self, node: Node, values: &[u8], ordinal: bool, ranks: &mut [u8]) {
        self.levels.clear();
        self.levels.extend(ByteSet::of(values).iter());
        let mut index = self.positions();
        let classes = node.runs.len();
        self.surpluses.clear();
        self.surpluses.resize(self.levels.len() * classes, 0.0);
        for (class, run) in node.runs.iter().enumerate() {
            for row in run.start..run.end {
                let level = usize::from(index[usize::from(values[row])]);
                self.surpluses[level * classes + class] += node.weights[row];
            }
        }
        self.sizes.clear();
        for weights in self.surpluses.chunks_mut(classes) {
            let size = weights.iter().sum::<f32>().max(f32::MIN_POSITIVE);
            let mut before = 0.0;
            for (weight, run) in weights.iter_mut().zip(node.runs) {
                *weight -= size * (run.cumulative - before) / node.weight();
                before = run.cumulative;
            }
            self.sizes.push(size);
        }

        self.axis.clear();
        self.axis.extend(node.runs.iter().map(|run| run.class as f32));
        let mut scores = [0.0; 256];
        if !ordinal && classes > 2 && self.levels.len() > 1 {
            self.find_axis(&mut scores);
        }
        self.project(&mut scores);
        let score = |level: &u8| scores[usize::from(index[usize::from(*level)])];
        self.levels.sort_by(|a, b| score(a).total_cmp(&score(b)));
        index = self.positions();
        for (rank, &value) in ranks.iter_mut().zip(values) {
            *rank = index[usize::from(value)];
        }
    }

    fn positions(&self) -> [u8; 256] {
        let mut positions = [0; 256];
        for (position, &level) in self.levels.iter().enumerate() {
            positions[usize::from(level)] = position as u8;
        }
        positions
    }

    fn project(&self, scores: &mut [f32]) {
        let levels = self.surpluses.chunks(self.axis.len()).zip(&self.sizes);
        for (score, (surpluses, size)) in scores.iter_mut().zip(levels) {
            *score = dot(surpluses, &self.axis) / size;
        }
    }

    /// Power iteration, from the level that stands out most.
    fn find_axis(&mut self, scores: &mut [f32]) {
        let levels = self.surpluses.chunks(self.axis.len()).zip(&self.sizes);
        let spreads = levels.map(|(surpluses, size)| (dot(surpluses, surpluses) / size, surpluses));
        if let Some((_, start)) = spreads.max_by(|a, b| a.0.total_cmp(&b.0)) {
            self.axis.copy_from_slice(start);
        }
        for _ in 0..POWER_STEPS {
            let norm = dot(&self.axis, &self.axis).sqrt().max(f32::MIN_POSITIVE);
            self.axis.iter_mut().for_each(|part| *part /= norm);
            self.project(scores);
            self.axis.fill(0.0);
            for (surpluses, score) in self.surpluses.chunks(self.axis.len()).zip(&*scores) {
                self.axis.iter_mut().zip(surpluses).for_each(|(part, s)| *part += score * s);
            }
        }
    }
}

fn dot(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| a * b).sum()
}
