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
        if self.lowest > -UNBOUNDED {
            write!(f, "{}", self.lowest)?;
        }
        if self.highest < UNBOUNDED { write!(f, "..={}", self.highest) } else { write!(f, "..") }
    }
}
