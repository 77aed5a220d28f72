//! Drawing the rows, or the whole groups, that one tree learns from.

use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use super::node::{Run, Stack};
use super::settings::{Rule, Settings};
use super::training::{Labels, Training};

/// The share of distinct rows in a bootstrap sample.
const SHARE: f64 = 0.632;

#[derive(Default)]
pub struct Sample {
    /// The rows of the groups that were not drawn.
    pub out_of_bag: Vec<u32>,
    /// How often each row was drawn.
    times: Vec<u8>,
    group_times: Vec<u8>,
    order: Vec<u32>,
}

impl Sample {
    /// Draws a sample and puts it on `stack` as the root node.
    pub fn draw(
        &mut self,
        training: &Training,
        labels: &Labels,
        settings: &Settings,
        stack: &mut Stack,
        rng: &mut impl Rng,
    ) {
        loop {
            self.draw_rows(training, settings, rng);
            // Tests count rows, so a light row must be drawn less often to count for less.
            let thinned = training
                .row_weights
                .as_ref()
                .filter(|_| settings.rule != Rule::Cart);
            for (times, &weight) in self.times.iter_mut().zip(thinned.into_iter().flatten()) {
                *times *= u8::from(rng.random::<f32>() < weight);
            }
            self.fill(training, labels, settings, stack);
            if !stack.runs.is_empty() {
                return;
            }
        }
    }

    fn draw_rows(&mut self, training: &Training, settings: &Settings, rng: &mut impl Rng) {
        let rows = training.rows();
        self.out_of_bag.clear();
        let Some(groups) = &training.groups else {
            draw_units(
                rows,
                settings.bootstrap,
                &mut self.times,
                &mut self.order,
                rng,
            );
            self.out_of_bag.resize(rows, 0);
            let mut len = 0;
            for (row, &times) in self.times.iter().enumerate() {
                self.out_of_bag[len] = row as u32;
                len += usize::from(times == 0);
            }
            return self.out_of_bag.truncate(len);
        };
        let count = groups.iter().len();
        draw_units(
            count,
            settings.bootstrap,
            &mut self.group_times,
            &mut self.order,
            rng,
        );
        self.times.clear();
        self.times.resize(rows, 0);
        for (mut members, &times) in groups.iter().zip(&self.group_times) {
            if times == 0 {
                self.out_of_bag.extend(members);
                continue;
            }
            if members.len() > settings.max_rows_per_group {
                members.clone_into(&mut self.order);
                members = self
                    .order
                    .partial_shuffle(rng, settings.max_rows_per_group)
                    .0;
            }
            for &row in members {
                self.times[row as usize] = times;
            }
        }
    }

    /// Lists the drawn rows in class order, with their weights.
    fn fill(&self, training: &Training, labels: &Labels, settings: &Settings, stack: &mut Stack) {
        let tested = settings.rule != Rule::Cart;
        // For Gini a repeated row is one heavier row, but the tests must see each repeat.
        let repeats = tested && settings.bootstrap;
        let drawn = self.times.iter().map(|&times| usize::from(times)).sum();
        stack.reset(drawn);
        let mut len = 0;
        for (class, members) in labels.by_class.iter().enumerate() {
            let start = len;
            for &row in members {
                let times = self.times[row as usize];
                if repeats {
                    stack.rows[len..][..times.into()].fill(row);
                    len += usize::from(times);
                } else {
                    stack.rows[len] = row;
                    len += usize::from(times > 0);
                }
            }
            let (rows, weights) = (&stack.rows[start..len], &mut stack.weights[start..len]);
            weights.fill(training.class_weights[class]);
            if settings.bootstrap && !tested {
                for (weight, &row) in weights.iter_mut().zip(rows) {
                    *weight *= f32::from(self.times[row as usize]);
                }
            }
            if let Some(row_weights) = &training.row_weights {
                // Thinning has already counted a weight's part below 1.
                let floor = if tested { 1.0 } else { 0.0 };
                for (weight, &row) in weights.iter_mut().zip(rows) {
                    *weight *= row_weights[row as usize].max(floor);
                }
            }
            if len > start {
                stack.runs.push(Run::new(class, start, len));
            }
        }
    }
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
