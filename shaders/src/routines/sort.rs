//! The sort and search routines.
//!
//! A sort is a merge sort: tiles are sorted in workgroup memory, and each later
//! round merges neighbouring runs. If only a row's first few items are wanted,
//! every round drops the rest of each run.

use warpweft_core::routine::{Call, Order, Search, Sort, Sorted};

use crate::{Job, Slot, WORKGROUP};

const KEY_32: &str = include_wgsl!("../../wgsl/sort/key32.wgsl");
const KEY_64: &str = include_wgsl!("../../wgsl/sort/key64.wgsl");
const LONE_KEYS: &str = include_wgsl!("../../wgsl/sort/lone_keys.wgsl");
const PAIRS: &str = include_wgsl!("../../wgsl/sort/pairs.wgsl");
const MERGE_PATH: &str = include_wgsl!("../../wgsl/sort/merge_path.wgsl");
const TILE: &str = include_wgsl!("../../wgsl/sort/tile.wgsl");
const WINDOWS: &str = include_wgsl!("../../wgsl/sort/windows.wgsl");
const SORT_TILES: &str = include_wgsl!("../../wgsl/sort/sort_tiles.wgsl");
const FIND_SPLITS: &str = include_wgsl!("../../wgsl/sort/find_splits.wgsl");
const MERGE_RUNS: &str = include_wgsl!("../../wgsl/sort/merge_runs.wgsl");
const SEARCH: &str = include_wgsl!("../../wgsl/sort/search.wgsl");

/// The items of a tile that one invocation merges.
const EACH: u64 = 7;
/// As many as fit for items of one word. That halves the searches, but wastes more on short rows.
const EACH_OF_LONG_ROWS: u64 = 15;

/// The buffers of rows of keys, and of a word that travels with each key.
#[derive(Clone, Copy)]
pub(crate) struct Items {
    pub keys: Slot,
    pub values: Option<Slot>,
}

pub fn generate(sort: &Sort, call: &Call) -> Result<Job, String> {
    let mut job = Job::default();
    let key_bytes = call.inputs[0].dtype.size() as u64;
    let sorted = match sort.gives {
        Sorted::Keys => Items { keys: Slot::Output(0), values: None },
        Sorted::Positions { count } => Items {
            keys: job.scratch(sort.rows * count * key_bytes),
            values: Some(Slot::Output(0)),
        },
    };
    add_sort(&mut job, sort, key_bytes, Items { keys: Slot::Input(0), values: None }, sorted)?;
    Ok(job)
}

pub fn generate_search(search: &Search, call: &Call) -> Result<Job, String> {
    let mut job = Job::default();
    let key_bytes = call.inputs[0].dtype.size() as u64;
    let variant = Variant { key_bytes, order: search.order, has_values: false, each: EACH };
    let shader = job.shader(variant.source(&[SEARCH]), 2, 1);
    job.dispatch(
        shader,
        search.queries.div_ceil(variant.threads()),
        &[Slot::Input(0), Slot::Input(1), Slot::Output(0)],
        &variant.parameters(&[search.length, search.queries, search.after_equals.into()]),
    )?;
    Ok(job)
}

/// Adds the dispatches that sort `source`, which they only read, into other buffers.
///
/// Keys have 4 or 8 bytes. `sorted` gets the first [`Sort::count`] of each row. If it has
/// values and `source` has none, they are the keys' positions in their rows.
pub(crate) fn add_sort(
    job: &mut Job,
    sort: &Sort,
    key_bytes: u64,
    source: Items,
    sorted: Items,
) -> Result<(), String> {
    let has_values = sorted.values.is_some();
    let is_long = key_bytes == 4 && !has_values && sort.length > WORKGROUP * EACH;
    let each = if is_long { EACH_OF_LONG_ROWS } else { EACH };
    let variant = Variant { key_bytes, order: sort.order, has_values, each };
    let rounds = plan_rounds(sort, variant.tile());

    // Rounds write to two places in turn. Rows never grow, so a place's first use sizes it.
    let last = rounds.len() - 1;
    let mut places = [(sort.count() == sort.length).then_some(sorted), None];
    let (mut from, mut splits) = (source, None);
    for (at, round) in rounds.iter().enumerate() {
        let items = sort.rows * round.after.length;
        let scratch = || Items {
            keys: job.scratch(items * key_bytes),
            values: has_values.then(|| job.scratch(items * 4)),
        };
        let to =
            if at == last { sorted } else { *places[(last - at) % 2].get_or_insert_with(scratch) };
        if round.merges {
            let windows = rounds.iter().map(|round| round.after.windows(variant.tile())).max();
            let bytes = 8 * sort.rows * windows.unwrap_or(1);
            let splits = *splits.get_or_insert_with(|| job.scratch(bytes));
            variant.merge_runs(job, sort.rows, round, splits, [from, to])?;
        } else {
            variant.sort_tiles(job, sort.rows, round, [from, to])?;
        }
        from = to;
    }
    Ok(())
}

/// A row that is made of sorted runs. The last may be shorter.
#[derive(Clone, Copy)]
struct Runs {
    length: u64,
    run: u64,
}

impl Runs {
    /// The row after each `span` items have been sorted and cut to `count`.
    fn sorted_in(self, span: u64, count: u64) -> Runs {
        let run = span.min(count);
        Runs { length: self.length / span * run + (self.length % span).min(run), run }
    }

    /// The tiles that cover the row, with none across two runs.
    fn windows(self, tile: u64) -> u64 {
        self.length / self.run * self.run.div_ceil(tile) + (self.length % self.run).div_ceil(tile)
    }
}

struct Round {
    /// Whether it merges two runs, or sorts a tile.
    merges: bool,
    before: Runs,
    after: Runs,
}

fn plan_rounds(sort: &Sort, tile: u64) -> Vec<Round> {
    let mut rounds = Vec::new();
    let mut before = Runs { length: sort.length, run: 1 };
    loop {
        // While runs are short, a tile joins more of them than a merge does.
        let merges = 4 * before.run > tile;
        let after = before.sorted_in(if merges { 2 * before.run } else { tile }, sort.count());
        rounds.push(Round { merges, before, after });
        if after.length <= after.run {
            return rounds;
        }
        before = after;
    }
}

/// What a shader's text depends on, with the rest of the order.
struct Variant {
    key_bytes: u64,
    order: Order,
    has_values: bool,
    each: u64,
}

impl Variant {
    /// Items of three words need a smaller tile to fit 16 KiB.
    fn threads(&self) -> u64 {
        if self.key_bytes == 8 && self.has_values { WORKGROUP / 2 } else { WORKGROUP }
    }

    fn tile(&self) -> u64 {
        self.threads() * self.each
    }

    fn source(&self, files: &[&str]) -> String {
        let (is_float, threads, each) = (self.order.infinity.is_some(), self.threads(), self.each);
        let key = if self.key_bytes == 8 { KEY_64 } else { KEY_32 };
        format!(
            "const FLOAT = {is_float};\nconst THREADS = {threads}u;\nconst EACH = {each}u;\n\
             const TILE = THREADS * EACH;\n\n{key}\n{}",
            files.join("\n")
        )
    }

    /// The order's words, and then `own`.
    fn parameters(&self, own: &[u64]) -> Vec<u64> {
        let order = [self.order.infinity.unwrap_or(0), self.order.flip];
        [&order.map(|bits| bits >> (8 * self.key_bytes - 32)), own].concat()
    }

    /// Adds a dispatch of a shader that moves items through a tile, and also reads `tables`.
    fn move_items(
        &self,
        job: &mut Job,
        files: &[&str],
        groups: u64,
        tables: &[Slot],
        [from, to]: [Items; 2],
        parameters: &[u64],
    ) -> Result<(), String> {
        let (item, buffers) = match to.values {
            // A binding that is not read still needs a buffer.
            Some(values) => {
                (PAIRS, vec![from.keys, from.values.unwrap_or(from.keys), to.keys, values])
            }
            None => (LONE_KEYS, vec![from.keys, to.keys]),
        };
        let (source, writes) =
            (self.source(&[&[item, MERGE_PATH, TILE], files].concat()), buffers.len() / 2);
        let shader = job.shader(source, tables.len() + writes, writes);
        job.dispatch(shader, groups, &[tables, &buffers].concat(), parameters)
    }

    fn sort_tiles(
        &self,
        job: &mut Job,
        rows: u64,
        &Round { before, after, .. }: &Round,
        items: [Items; 2],
    ) -> Result<(), String> {
        let pieces = before.length.div_ceil(self.tile());
        let lanes = before.length.div_ceil(self.each).next_power_of_two().min(self.threads());
        let groups = rows.div_ceil(self.threads() / lanes) * pieces;
        let is_numbered = items[0].values.is_none().into();
        let own = [rows, before.length, after.length, after.run, pieces, lanes, is_numbered];
        self.move_items(job, &[SORT_TILES], groups, &[], items, &self.parameters(&own))
    }

    fn merge_runs(
        &self,
        job: &mut Job,
        rows: u64,
        &Round { before, after, .. }: &Round,
        splits: Slot,
        items: [Items; 2],
    ) -> Result<(), String> {
        let in_row = after.windows(self.tile());
        let parameters =
            self.parameters(&[rows, before.length, after.length, before.run, after.run, in_row]);
        let shader = job.shader(self.source(&[MERGE_PATH, WINDOWS, FIND_SPLITS]), 1, 1);
        let groups = (2 * rows * in_row).div_ceil(self.threads());
        job.dispatch(shader, groups, &[items[0].keys, splits], &parameters)?;
        self.move_items(job, &[WINDOWS, MERGE_RUNS], rows * in_row, &[splits], items, &parameters)
    }
}
