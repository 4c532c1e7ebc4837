//! The uniform block that holds everything about a step but its structure.

use std::collections::HashMap;

use crate::code::{Code, put};

/// One `u32` of a parameter block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Word {
    /// The same in every run.
    Fixed(u32),
    /// The low half of the run's scalar at this position.
    ScalarLow(usize),
    /// The high half of the run's scalar at this position.
    ScalarHigh(usize),
}

impl Word {
    /// The word's value in a run with these scalars.
    pub fn resolve(self, scalars: &[u64]) -> u32 {
        match self {
            Word::Fixed(word) => word,
            Word::ScalarLow(position) => scalars[position] as u32,
            Word::ScalarHigh(position) => (scalars[position] >> 32) as u32,
        }
    }
}

/// Named words, in the order of their first use.
#[derive(Default)]
pub(crate) struct Parameters {
    words: Vec<(String, Word)>,
    positions: HashMap<String, usize>,
}

impl Parameters {
    /// Adds a word, or replaces the one of that name. Returns the expression that reads it.
    pub fn word(&mut self, name: &str, word: Word) -> String {
        match self.positions.get(name) {
            Some(&position) => self.words[position].1 = word,
            None => {
                self.positions.insert(name.to_owned(), self.words.len());
                self.words.push((name.to_owned(), word));
            }
        }
        format!("params.{name}")
    }

    /// As [`Self::word`], for a size.
    pub fn size(&mut self, name: &str, size: u64) -> String {
        self.word(name, Word::Fixed(size as u32))
    }

    /// As [`Self::word`], for an offset or a stride. Positions wrap, so a negative one works.
    pub fn signed(&mut self, name: &str, step: i64) -> String {
        self.word(name, Word::Fixed(step as u32))
    }

    /// Sets several sizes that fixed WGSL reads by name.
    pub fn sizes(&mut self, sizes: &[(&str, u64)]) {
        for &(name, size) in sizes {
            self.size(name, size);
        }
    }

    /// The block as it is now.
    pub fn words(&self) -> Vec<Word> {
        self.words.iter().map(|&(_, word)| word).collect()
    }

    /// Declares the block's type.
    pub fn declare(&self, code: &mut Code) {
        code.put("struct Params {");
        for (name, _) in &self.words {
            put!(code, "{name}: u32,");
        }
        code.put("}\n");
    }
}
