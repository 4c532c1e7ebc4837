//! Chooses which two operands to contract next, from their labels and lengths alone.

use super::subscripts::{Label, Lengths};

/// With no more operands than this, every order is tried. Five have 180.
const SEARCHED: usize = 5;

/// A bit for each label.
pub(super) type LabelSet = u128;

pub(super) fn set_of(labels: &[Label]) -> LabelSet {
    labels.iter().fold(0, |set, label| set | 1 << label)
}

/// The labels that the output, or a term whose position is not in `taken`, still needs.
pub(super) fn needed(terms: &[LabelSet], taken: &[usize], output: LabelSet) -> LabelSet {
    let others = (0..terms.len()).filter(|at| !taken.contains(at));
    others.fold(output, |set, at| set | terms[at])
}

fn size(mut labels: LabelSet, lengths: &Lengths) -> f64 {
    let mut size = 1.0;
    while labels != 0 {
        size *= lengths[labels.trailing_zeros() as usize] as f64;
        labels &= labels - 1;
    }
    size
}

/// The positions of the pair to contract first, in ascending order, or `None` for one term.
///
/// Among few terms it starts the order with the fewest multiplications. Among many it is the
/// pair with a label in common whose result saves the most memory.
pub(super) fn next_pair(
    terms: &[LabelSet],
    output: LabelSet,
    lengths: &Lengths,
) -> Option<[usize; 2]> {
    cheapest(terms, output, lengths).map(|(_, pair)| pair)
}

fn cheapest(terms: &[LabelSet], output: LabelSet, lengths: &Lengths) -> Option<(f64, [usize; 2])> {
    let cost = |pair: [usize; 2]| {
        let [left, right] = pair.map(|at| terms[at]);
        let result = (left | right) & needed(terms, &pair, output);
        if terms.len() > SEARCHED {
            let growth = size(result, lengths) - size(left, lengths) - size(right, lengths);
            return if left & right == 0 { f64::INFINITY } else { growth };
        }
        let mut rest = terms.to_vec();
        rest.remove(pair[1]);
        rest[pair[0]] = result;
        size(left | right, lengths) + cheapest(&rest, output, lengths).map_or(0.0, |best| best.0)
    };
    let pairs = (0..terms.len()).flat_map(|right| (0..right).map(move |left| [left, right]));
    pairs.map(|pair| (cost(pair), pair)).min_by(|a, b| a.0.total_cmp(&b.0))
}
