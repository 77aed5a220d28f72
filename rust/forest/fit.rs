//! Growing the trees of a forest in parallel, for the real target or for shuffled ones.

use std::ops::Range;
use std::sync::Mutex;

use rand::{Rng, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;
use rayon::prelude::*;

use super::bytes::ByteSet;
use super::grow::Grower;
use super::importance::{Importance, Shuffler, Trial};
use super::predict::{Member, Trees};
use super::settings::Settings;
use super::survey::{Purpose, Survey};
use super::top_splits::BLOCK_ROWS;
use super::training_set::{Labels, TrainingSet};
use crate::error::try_zeroed;
use crate::{Control, Result, ensure};

pub struct Fitted {
    pub trees: Trees,
    /// Each row's probabilities from the trees that left it out; NaN if none did.
    pub out_of_bag: Vec<f64>,
    /// One for each grouping of the columns.
    pub importances: Vec<Importance>,
}

/// Fits a forest. Each of `groupings` numbers the columns' groups from 0, and gets an importance.
pub fn fit(
    training: &TrainingSet,
    settings: &Settings,
    groupings: &[Vec<u32>],
    control: &Control,
) -> Result<Fitted> {
    let width = training.width();
    ensure!(
        groupings
            .iter()
            .all(|of| of.len() == width && of.iter().all(|&group| (group as usize) < width)),
        "a grouping needs a group for each column"
    );
    let growers = Growers::new(training, settings, control)?;
    control.expect(settings.trees);
    let grown =
        growers.each_tree(0, &training.labels, Purpose::Prediction, groupings, |grower| {
            let mut left_out = vec![ByteSet::default(); training.rows().div_ceil(BLOCK_ROWS)];
            grower.sample.for_each_out_of_bag(training, |&row| {
                left_out[row as usize / BLOCK_ROWS].insert(row as u8);
            });
            (Member::of(&grower.tree), left_out)
        })?;
    drop(growers);
    let (kept, importances) = grown;
    let (trees, left_out): (_, Vec<_>) = kept.into_iter().unzip();
    let trees = Trees::new(training.edges.clone(), trees, training.classes());

    let mut out_of_bag = try_zeroed(training.rows() * trees.outputs)?;
    let blocks = out_of_bag.par_chunks_mut(BLOCK_ROWS * trees.outputs);
    let blocks =
        blocks.zip(training.bytes[..training.rows() * width].par_chunks(BLOCK_ROWS * width));
    blocks.enumerate().try_for_each(|(index, (out, bytes))| {
        let mut block = vec![[0; BLOCK_ROWS]; width];
        for (row, bytes) in bytes.chunks(width).enumerate() {
            block.iter_mut().zip(bytes).for_each(|(column, &byte)| column[row] = byte);
        }
        trees.average(&block, out, &|tree| left_out[tree][index], control)
    })?;
    Ok(Fitted { trees, out_of_bag, importances })
}

/// The columns' importances, from trees that are grown exactly as those of `null_scores` are.
pub fn importances(
    training: &TrainingSet,
    settings: &Settings,
    control: &Control,
) -> Result<Importance> {
    control.expect(settings.trees);
    Growers::new(training, settings, control)?.column_importances(0, &training.labels)
}

/// The columns' scores in refits on shuffled targets. Refits are numbered from 1, and one gives
/// the same scores in any range.
pub fn null_scores(
    training: &TrainingSet,
    settings: &Settings,
    refits: Range<u32>,
    control: &Control,
) -> Result<Vec<Vec<f64>>> {
    let growers = Growers::new(training, settings, control)?;
    control.expect(refits.len() * settings.trees);
    let scores = refits.into_par_iter().map(|refit| {
        control.check()?;
        let shuffled = training.shuffled_labels(&mut stream(settings.seed, refit, u32::MAX))?;
        Ok(growers.column_importances(refit, &shuffled)?.score)
    });
    scores.collect()
}

/// A generator for one tree of one refit. The seed is scrambled first, so that neighbouring
/// seeds share no tree.
fn stream(seed: u64, refit: u32, tree: u32) -> Xoshiro256PlusPlus {
    let scrambled = Xoshiro256PlusPlus::seed_from_u64(seed).next_u64();
    Xoshiro256PlusPlus::seed_from_u64(scrambled ^ (u64::from(refit) << 32 | u64::from(tree)))
}

/// Each thread's buffers, on cache lines of their own.
#[repr(align(128))]
struct ThreadBuffers<'a>(Mutex<Option<(Grower<'a>, Shuffler)>>);

/// Grows the trees of any number of refits, reusing each thread's buffers.
struct Growers<'a> {
    training: &'a TrainingSet,
    settings: &'a Settings,
    control: &'a Control,
    buffers: Vec<ThreadBuffers<'a>>,
}

impl<'a> Growers<'a> {
    fn new(
        training: &'a TrainingSet,
        settings: &'a Settings,
        control: &'a Control,
    ) -> Result<Self> {
        settings.check()?;
        let mut constrained = training.columns.iter().filter(|column| column.direction != 0);
        ensure!(
            settings.ordinal || training.classes() <= 2 || constrained.clone().count() == 0,
            "monotonic_cst with more than two classes needs their order; set ordinal=True"
        );
        ensure!(
            !constrained.any(|column| column.categorical),
            "a categorical column has no order to constrain; give it 0 in monotonic_cst"
        );
        let buffers =
            (0..rayon::current_num_threads()).map(|_| ThreadBuffers(Mutex::new(None))).collect();
        Ok(Self { training, settings, control, buffers })
    }

    fn column_importances(&self, refit: u32, labels: &Labels) -> Result<Importance> {
        let each_alone = [(0..self.training.width() as u32).collect()];
        Ok(self.each_tree(refit, labels, Purpose::Selection, &each_alone, |_| ())?.1.remove(0))
    }

    /// Grows each tree of one refit. Returns what `keep` takes from each, and the importances.
    fn each_tree<T: Send>(
        &self,
        refit: u32,
        labels: &Labels,
        purpose: Purpose,
        groupings: &[Vec<u32>],
        keep: impl Fn(&Grower) -> T + Sync,
    ) -> Result<(Vec<T>, Vec<Importance>)> {
        let Self { training, settings, control, .. } = *self;
        let survey = Survey::of(training, labels, settings, purpose, control)?;
        let trees = (0..settings.trees as u32).into_par_iter().with_max_len(1).map(|tree| {
            let own = &self.buffers[rayon::current_thread_index().unwrap_or(0)];
            let mut own = own.0.lock().expect("only its own thread takes its buffers");
            let (grower, shuffler) =
                own.get_or_insert_with(|| (Grower::new(training, settings), Shuffler::default()));
            let rng = &mut stream(settings.seed, refit, tree);
            grower.grow(labels, &survey, rng, control)?;
            let trial = Trial { tree: &grower.tree, training, labels, ordinal: settings.ordinal };
            let rises = shuffler.rises(trial, &mut grower.sample.trial_rows, groupings, rng);
            control.advance(1);
            Ok((keep(grower), rises))
        });
        let (kept, rises): (_, Vec<_>) = trees.collect::<Result<Vec<_>>>()?.into_iter().unzip();
        let importance = |grouping: usize| {
            Importance::new(rises.iter().map(|tree| &tree[grouping][..]), training.rows())
        };
        Ok((kept, (0..groupings.len()).map(importance).collect()))
    }
}
