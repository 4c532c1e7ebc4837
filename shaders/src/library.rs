//! The helpers in `wgsl/library`, of which a shader gets only those that it names.
//!
//! In those files, blank lines separate the declarations and occur nowhere else.

use std::collections::{BTreeSet, HashMap};
use std::sync::LazyLock;

const FILES: [&str; 10] = [
    include_wgsl!("../wgsl/library/float.wgsl"),
    include_wgsl!("../wgsl/library/exponential.wgsl"),
    include_wgsl!("../wgsl/library/logarithm.wgsl"),
    include_wgsl!("../wgsl/library/trigonometry.wgsl"),
    include_wgsl!("../wgsl/library/integer.wgsl"),
    include_wgsl!("../wgsl/library/integer64.wgsl"),
    include_wgsl!("../wgsl/library/narrow.wgsl"),
    include_wgsl!("../wgsl/library/float64.wgsl"),
    include_wgsl!("../wgsl/library/gather.wgsl"),
    include_wgsl!("../wgsl/library/random.wgsl"),
];

struct Library {
    /// Each declaration with its comment, in the files' order.
    declarations: Vec<String>,
    positions: HashMap<String, usize>,
}

static LIBRARY: LazyLock<Library> = LazyLock::new(|| {
    let mut library = Library { declarations: Vec::new(), positions: HashMap::new() };
    for file in FILES {
        // A checkout on Windows may have changed the line endings.
        for paragraph in file.replace('\r', "").split("\n\n") {
            let keywords = ["fn", "struct", "const", "var", "private"];
            if let Some(name) = words(paragraph).find(|word| !keywords.contains(word)) {
                library.positions.insert(name.to_owned(), library.declarations.len());
                library.declarations.push(paragraph.trim_end().to_owned());
            }
        }
    }
    library
});

/// The identifiers, keywords and numbers outside comments.
fn words(source: &str) -> impl Iterator<Item = &str> {
    source
        .lines()
        .filter(|line| !line.trim_start().starts_with("//"))
        .flat_map(|line| line.split(|c: char| !c.is_ascii_alphanumeric() && c != '_'))
        .filter(|word| !word.is_empty())
}

/// Whether the library declares `name`.
pub fn has(name: &str) -> bool {
    LIBRARY.positions.contains_key(name)
}

/// Appends the declarations that `source` uses, directly or not.
pub fn link(mut source: String) -> String {
    let mut needed = BTreeSet::new();
    let mut unread = vec![source.as_str()];
    while let Some(text) = unread.pop() {
        for &position in words(text).filter_map(|word| LIBRARY.positions.get(word)) {
            if needed.insert(position) {
                unread.push(&LIBRARY.declarations[position]);
            }
        }
    }
    for position in needed {
        source.extend(["\n", &LIBRARY.declarations[position], "\n"]);
    }
    source
}
