//! The reasons for a missing library, and the cache on disk.

use std::cell::Cell;
use std::fs;

use crate::disk_cache::DiskCache;
use crate::libraries::{Version, judge};

#[test]
fn each_missing_or_unsuitable_library_is_named() {
    let [old, usual, new] = [Version(11, 8), Version(12, 4), Version(13, 0)].map(Some);
    let cases = [
        ([None, usual, usual], [true, false, false], "not found"),
        ([usual, None, usual], [false, true, false], "not found"),
        ([usual, usual, None], [false, false, true], "not found"),
        ([None, None, None], [true, true, true], "not found"),
        ([usual, old, usual], [false, true, false], "11.8"),
        ([usual, usual, new], [false, false, true], "supports only 12.4"),
    ];
    for (found, named, cause) in cases {
        let reason = judge(found).unwrap_err();
        assert_eq!(
            ["NVIDIA driver", "cuBLAS", "NVRTC"].map(|it| reason.contains(it)),
            named,
            "{reason}"
        );
        assert!(reason.contains(cause), "{reason}");
    }
    assert!(judge([new, usual, new]).is_ok());
}

/// Whether getting `key` had to build it.
fn builds(cache: &DiskCache, key: &str) -> bool {
    let (code, was_built) = (key.repeat(50).into_bytes(), Cell::new(false));
    let build = || {
        was_built.set(true);
        Ok::<_, ()>(code.clone())
    };
    assert_eq!(cache.get_or_build(key, build), Ok(code.clone()));
    was_built.get()
}

#[test]
fn a_damaged_entry_is_built_again() {
    let folder = tempfile::tempdir().unwrap();
    let cache = DiskCache::new(folder.path().into(), 1 << 20);
    let entries = || fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
    assert!(builds(&cache, "one") && !builds(&cache, "one"));
    let path = entries().next().unwrap();
    assert!(builds(&cache, "two"));

    let whole = fs::read(&path).unwrap();
    let another_keys = fs::read(entries().find(|other| *other != path).unwrap()).unwrap();
    let flipped =
        (0..whole.len()).map(|at| [&whole[..at], &[whole[at] ^ 4], &whole[at + 1..]].concat());
    let cut = (0..whole.len()).map(|length| whole[..length].to_vec());
    for damaged in flipped.chain(cut).chain([another_keys]) {
        fs::write(&path, damaged).unwrap();
        assert!(builds(&cache, "one") && !builds(&cache, "one"));
    }
}

#[test]
fn a_full_cache_drops_only_its_own_entries_and_an_unwritable_one_still_builds() {
    let folder = tempfile::tempdir().unwrap();
    let open = || DiskCache::new(folder.path().into(), 1000);
    let notes = folder.path().join("notes.txt");
    fs::write(&notes, [0; 2000]).unwrap();
    assert!((100..130).all(|key| builds(&open(), &key.to_string())));
    assert!(fs::read_dir(folder.path()).unwrap().count() <= 8 && notes.exists());
    assert!(!builds(&open(), "129"));

    let under_a_file = DiskCache::new(notes.join("cache"), 1000);
    assert!(builds(&under_a_file, "one") && builds(&under_a_file, "one"));
}
