//! Which diagonals of a matrix can be other than zero.

use std::fmt;
use std::ops::Range;

/// The diagonals from `lowest` to `highest`. The one through `[row, column]` is `column - row`.
///
/// A side that leaves nothing out is [`Band::FULL`]'s. A band with `lowest > highest` is empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub struct Band {
    pub lowest: i64,
    pub highest: i64,
}

/// Past any diagonal of any tensor, with room left to add two.
const UNBOUNDED: i64 = 1 << 60;

impl Band {
    /// Every diagonal.
    pub const FULL: Band = Band { lowest: -UNBOUNDED, highest: UNBOUNDED };
    /// The main diagonal and those below it.
    pub const LOWER: Band = Band { lowest: -UNBOUNDED, highest: 0 };

    /// No diagonal.
    pub const EMPTY: Band = Band { lowest: 1, highest: 0 };

    /// Whether it leaves nothing out.
    pub fn is_full(self) -> bool {
        self == Band::FULL
    }

    /// Whether `[row, column]` is in it.
    pub fn contains(self, row: u64, column: u64) -> bool {
        (self.lowest..=self.highest).contains(&(column as i64 - row as i64))
    }

    /// That of the transpose.
    pub fn mirrored(self) -> Band {
        Band { lowest: -self.highest, highest: -self.lowest }
    }

    fn is_empty(self) -> bool {
        self.lowest > self.highest
    }

    /// The narrowest that holds both.
    pub(crate) fn union(self, other: Band) -> Band {
        match (self.is_empty(), other.is_empty()) {
            (true, _) => other,
            (_, true) => self,
            _ => Band {
                lowest: self.lowest.min(other.lowest),
                highest: self.highest.max(other.highest),
            },
        }
    }

    /// The diagonals that are in both.
    pub(crate) fn intersection(self, other: Band) -> Band {
        Band { lowest: self.lowest.max(other.lowest), highest: self.highest.min(other.highest) }
    }

    /// That of a matrix product.
    pub fn product(self, other: Band) -> Band {
        let open = |a: i64, b: i64| [a, b].into_iter().find(|side| side.abs() == UNBOUNDED);
        let side = |a, b| open(a, b).unwrap_or(a + b);
        match self.is_empty() || other.is_empty() {
            true => Band::EMPTY,
            false => Band {
                lowest: side(self.lowest, other.lowest),
                highest: side(self.highest, other.highest),
            },
        }
    }

    /// The one form that it has in a matrix of this size.
    pub(crate) fn within(self, rows: usize, columns: usize) -> Band {
        let all = Band { lowest: 1 - rows as i64, highest: columns as i64 - 1 };
        if self.intersection(all).is_empty() {
            return Band::EMPTY;
        }
        Band {
            lowest: if self.lowest <= all.lowest { -UNBOUNDED } else { self.lowest },
            highest: if self.highest >= all.highest { UNBOUNDED } else { self.highest },
        }
    }

    /// The columns, of a matrix that has `columns`, where any of `rows` meets it.
    pub fn columns_of(self, rows: Range<u64>, columns: u64) -> Range<u64> {
        let within = |column: i64| column.clamp(0, columns as i64) as u64;
        let start = within(rows.start as i64 + self.lowest);
        start..within(rows.end as i64 + self.highest).max(start)
    }
}

/// As `-2..=0`, with an open side left off.
impl fmt::Display for Band {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_empty() {
            return f.write_str("none");
        }
        if self.lowest > -UNBOUNDED {
            write!(f, "{}", self.lowest)?;
        }
        if self.highest < UNBOUNDED { write!(f, "..={}", self.highest) } else { write!(f, "..") }
    }
}
