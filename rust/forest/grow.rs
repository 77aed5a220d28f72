//! Growing one tree.

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;
use rand_xoshiro::Xoshiro256PlusPlus;

use super::leaves;
use super::node::{Place, Stack};
use super::rule::{Lead, Splitter};
use super::sample::Sample;
use super::settings::{MAX_DEPTH, Settings};
use super::survey::Survey;
use super::training_set::{Labels, TrainingSet};
use super::tree::{LEAF, Tree};
use crate::{Control, Result};

/// A node on the stack, and the slot in its parent that will point to it.
struct Waiting {
    place: Place,
    depth: usize,
    lead: Lead,
    parent: Option<(u32, usize)>,
}

/// One thread's buffers, reused from tree to tree.
pub struct Grower<'a> {
    /// The last tree grown, and its sample.
    pub tree: Tree,
    pub sample: Sample,
    training: &'a TrainingSet,
    settings: &'a Settings,
    splitter: Splitter<'a>,
    stack: Stack,
    waiting: Vec<Waiting>,
}

impl<'a> Grower<'a> {
    pub fn new(training: &'a TrainingSet, settings: &'a Settings) -> Self {
        Self {
            tree: Tree::default(),
            sample: Sample::default(),
            training,
            settings,
            splitter: Splitter::new(training, settings),
            stack: Stack::default(),
            waiting: Vec::new(),
        }
    }

    pub fn grow(
        &mut self,
        labels: &Labels,
        survey: &Survey,
        rng: &mut Xoshiro256PlusPlus,
        control: &Control,
    ) -> Result<()> {
        self.sample.draw(self.training, labels, self.settings, &mut self.stack, rng);
        self.splitter.reset(self.stack.rows.len());
        self.tree.clear();
        dispatch!(crate::simd::level(), simd => split_all(simd, self, survey, rng, control))?;
        leaves::finish(&mut self.tree, &self.training.columns);
        Ok(())
    }
}

#[simd]
fn split_all<S: Simd>(
    simd: S,
    this: &mut Grower,
    survey: &Survey,
    rng: &mut Xoshiro256PlusPlus,
    control: &Control,
) -> Result<()> {
    let Grower { tree, stack, splitter, waiting, settings, training, .. } = this;
    waiting.clear();
    waiting.push(Waiting {
        place: Place::default(),
        depth: 0,
        lead: Lead::default(),
        parent: None,
    });
    while let Some(Waiting { place, depth, mut lead, parent }) = waiting.pop() {
        control.check()?;
        let node = stack.last(simd, place);
        let splittable = node.runs.len() > 1
            && node.rows.len() / 2 >= settings.min_leaf
            && depth < settings.max_depth.min(MAX_DEPTH);
        let choice = if splittable {
            splitter.choose(simd, node, &mut lead, survey, rng, control)?
        } else {
            None
        };
        let number = if let Some(choice) = choice {
            let number = tree.push_split(choice.column, choice.question);
            let right = stack.partition(simd, place, choice.keys, choice.cut);
            let depth = depth + 1;
            waiting.push(Waiting { place, depth, lead, parent: Some((number, 0)) });
            waiting.push(Waiting { place: right, depth, lead, parent: Some((number, 1)) });
            number
        } else {
            let number = leaves::push(tree, node, training.classes());
            stack.runs.truncate(place.run);
            number | LEAF
        };
        if let Some((parent, side)) = parent {
            tree.splits[parent as usize].children[side] = number;
        }
    }
    Ok(())
}
