//! The class probabilities of leaves, and the monotone constraints on them.

use super::node::Node;
use super::training_set::Column;
use super::tree::{LEAF, Tree};

/// Adds a leaf that holds the node's cumulative class shares, and returns its number.
#[inline(always)]
pub fn push(tree: &mut Tree, node: Node, classes: usize) -> u32 {
    let first = tree.values.len();
    tree.values.resize(first + classes, 0.0);
    for run in node.runs {
        tree.values[first + run.class] = run.cumulative / node.weight();
    }
    let mut cumulative = 0.0;
    for value in &mut tree.values[first..] {
        cumulative = if *value > cumulative { *value } else { cumulative };
        *value = cumulative;
    }
    tree.covers.push(node.weight());
    tree.covers.len() as u32 - 1
}

/// Enforces the constraints, and turns cumulative shares into probabilities.
pub fn finish(tree: &mut Tree, columns: &[Column]) {
    let classes = tree.values.len() / tree.covers.len();
    if tree.splits.iter().any(|split| columns[usize::from(split.column)].direction != 0) {
        constrain(tree, columns, classes);
    }
    for leaf in tree.values.chunks_mut(classes) {
        let mut before = 0.0;
        for value in leaf {
            // Rounds to a multiple of 2^-23. Differences and sums over trees are then exact,
            // so probabilities add up to 1 and constraints hold to the last bit.
            let cumulative = (*value + 1.0) - 1.0;
            (*value, before) = (cumulative - before, cumulative);
        }
    }
}

/// At each split on a constrained column, one side's cumulative shares are held above the
/// midpoint of the two sides, and the other's below it. Bounds pass down to all leaves.
fn constrain(tree: &mut Tree, columns: &[Column], classes: usize) {
    let covers = tree.split_covers();
    let mut shares = vec![0.0; tree.splits.len() * classes];
    let share =
        |node: u32, class: usize, shares: &[f32], values: &[f32]| match node.checked_sub(LEAF) {
            Some(leaf) => values[leaf as usize * classes + class],
            None => shares[node as usize * classes + class],
        };
    for (index, split) in tree.splits.iter().enumerate().rev() {
        let left = (tree.cover(split.children[0], &covers) / covers[index]) as f32;
        for class in 0..classes {
            let [a, b] = split.children.map(|child| share(child, class, &shares, &tree.values));
            shares[index * classes + class] = left * a + (1.0 - left) * b;
        }
    }

    let mut bounds = vec![(0.0, 1.0); tree.splits.len() * classes];
    for (index, split) in tree.splits.iter().enumerate() {
        let direction = columns[usize::from(split.column)].direction;
        // The last cumulative share is always 1.
        for class in 0..classes - 1 {
            let (low, high) = bounds[index * classes + class];
            let [a, b] = split
                .children
                .map(|child| share(child, class, &shares, &tree.values).clamp(low, high));
            let middle = (a + b) / 2.0;
            let sides = match direction {
                0 => [(low, high); 2],
                1.. => [(middle, high), (low, middle)],
                _ => [(low, middle), (middle, high)],
            };
            for (child, (low, high)) in split.children.into_iter().zip(sides) {
                match child.checked_sub(LEAF) {
                    Some(leaf) => {
                        let value = &mut tree.values[leaf as usize * classes + class];
                        *value = value.clamp(low, high);
                    }
                    None => bounds[child as usize * classes + class] = (low, high),
                }
            }
        }
    }
}
