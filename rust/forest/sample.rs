//! Drawing the rows, or the whole groups, that one tree learns from.

use rand::{Rng, RngExt};

use super::node::{Run, Stack};
use super::settings::{Rule, Settings};
use super::training_set::{Buckets, Labels, TrainingSet};

/// The share of distinct rows in a bootstrap sample.
pub const SHARE: f64 = 0.632;

#[derive(Default)]
pub struct Sample {
    /// The out-of-bag rows that importance is measured on: all, but for the limit on each group.
    pub trial_rows: Vec<u32>,
    /// How often each row was drawn.
    times: Vec<u8>,
    group_times: Vec<u8>,
    order: Vec<u32>,
}

impl Sample {
    /// Draws a sample and puts it on `stack` as the root node.
    pub fn draw(
        &mut self,
        training: &TrainingSet,
        labels: &Labels,
        settings: &Settings,
        stack: &mut Stack,
        rng: &mut impl Rng,
    ) {
        stack.runs.clear();
        // Thinning can leave a tiny sample empty.
        while stack.runs.is_empty() {
            self.trial_rows.clear();
            match &training.groups {
                Some(groups) => self.draw_groups(groups, training.rows(), settings, rng),
                None => draw_units(
                    training.rows(),
                    settings.bootstrap,
                    &mut self.times,
                    &mut self.order,
                    rng,
                ),
            }
            // Tests count rows, so a light row must be drawn less often to count for less.
            for (times, &weight) in self.times.iter_mut().zip(labels.weights.iter().flatten()) {
                *times *= u8::from(rng.random::<f32>() < weight);
            }
            self.fill(labels, settings, stack);
        }
        if training.groups.is_none() {
            self.trial_rows.resize(training.rows(), 0);
            let mut len = 0;
            for (row, &times) in self.times.iter().enumerate() {
                self.trial_rows[len] = row as u32;
                len += usize::from(times == 0);
            }
            self.trial_rows.truncate(len);
        }
    }

    fn draw_groups(
        &mut self,
        groups: &Buckets,
        rows: usize,
        settings: &Settings,
        rng: &mut impl Rng,
    ) {
        let count = groups.iter().len();
        draw_units(count, settings.bootstrap, &mut self.group_times, &mut self.order, rng);
        self.times.clear();
        self.times.resize(rows, 0);
        for (members, &times) in groups.iter().zip(&self.group_times) {
            let offered = spread_out(members, settings.max_rows_per_group, rng);
            match times {
                0 => self.trial_rows.extend(offered),
                _ => offered.for_each(|row| self.times[row as usize] = times),
            }
        }
    }

    /// Calls `visit` with each row that was not drawn or, with groups, whose group was not.
    pub fn for_each_out_of_bag(&self, training: &TrainingSet, visit: impl FnMut(&u32)) {
        let Some(groups) = &training.groups else {
            return self.trial_rows.iter().for_each(visit);
        };
        let left_out = groups.iter().zip(&self.group_times).filter(|&(_, &times)| times == 0);
        left_out.flat_map(|(members, _)| members).for_each(visit);
    }

    /// Lists the drawn rows in class order, with their weights.
    fn fill(&self, labels: &Labels, settings: &Settings, stack: &mut Stack) {
        // For Gini a repeated row is one heavier row, but the tests must see each repeat.
        let repeats = settings.bootstrap && settings.rule != Rule::Cart;
        stack.reset(self.times.iter().map(|&times| usize::from(times)).sum());
        let mut len = 0;
        for (class, members) in labels.by_class.iter().enumerate() {
            let start = len;
            for &row in members {
                let times = self.times[row as usize];
                let copies = usize::from(if repeats { times } else { times.min(1) });
                stack.rows[len] = row;
                if copies > 1 {
                    stack.rows[len..][..copies].fill(row);
                }
                len += copies;
            }
            if len > start {
                stack.runs.push(Run::new(class, start, len));
            }
        }
        stack.weighted = labels.weights.is_some() || (settings.bootstrap && !repeats);
        let (rows, weights) = (&stack.rows[..len], &mut stack.weights[..len]);
        weights.fill(1.0);
        if settings.bootstrap && !repeats {
            for (weight, &row) in weights.iter_mut().zip(rows) {
                *weight = self.times[row as usize].into();
            }
        }
        if let Some(given) = &labels.weights {
            // Thinning has already counted a weight's part below 1.
            for (weight, &row) in weights.iter_mut().zip(rows) {
                *weight *= given[row as usize].max(1.0);
            }
        }
    }
}

/// At most `most` of a group's rows, evenly spaced in time from a random start. Each row is as
/// likely as any other, and those taken are less alike than a plain random draw's.
fn spread_out(members: &[u32], most: usize, rng: &mut impl Rng) -> impl Iterator<Item = u32> {
    let taken = members.len().min(most);
    let start = if taken < members.len() { below(members.len(), rng) } else { 0 };
    (0..taken).map(move |step| members[(start + step * members.len()) / taken])
}

/// Sets how often each of `count` rows or groups is drawn.
fn draw_units(
    count: usize,
    bootstrap: bool,
    times: &mut Vec<u8>,
    order: &mut Vec<u32>,
    rng: &mut impl Rng,
) {
    times.clear();
    times.resize(count, u8::from(!bootstrap));
    if bootstrap {
        for _ in 0..count {
            let times = &mut times[below(count, rng)];
            *times = times.saturating_add(1);
        }
    } else {
        order.clear();
        order.extend(0..count as u32);
        let kept = (SHARE * count as f64).round() as usize;
        for last in (kept..count).rev() {
            let pick = below(last + 1, rng);
            times[order[pick] as usize] = 0;
            order[pick] = order[last];
        }
    }
}

/// A random index below `count`, without the rejection step: the bias is under 2^-37.
#[inline(always)]
pub fn below(count: usize, rng: &mut impl Rng) -> usize {
    ((u128::from(rng.next_u64()) * count as u128) >> 64) as usize
}
