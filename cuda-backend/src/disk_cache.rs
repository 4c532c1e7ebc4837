//! Compiled kernels on disk, so that a program compiles each only on its first run.
//!
//! An entry is a CRC-32 of the rest, the whole key, a zero byte and the machine code. One that
//! is damaged, or is another key's, is built again. A cache that cannot be written only costs time.

use std::fs::{self, File};
use std::hash::BuildHasher;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use rustc_hash::FxBuildHasher;
use warpweft_core::disk;

const EXTENSION: &str = "kernel";
/// The oldest entries go once all take more than this.
const CAPACITY: u64 = 256 << 20;
/// The folder is measured at a process's first write, and again after this many.
const WRITES_BETWEEN_TRIMS: u64 = 256;

pub struct DiskCache {
    folder: PathBuf,
    capacity: u64,
    writes: AtomicU64,
}

impl DiskCache {
    pub fn new(folder: PathBuf, capacity: u64) -> DiskCache {
        DiskCache { folder, capacity, writes: AtomicU64::new(0) }
    }

    /// In `WARPWEFT_CACHE_DIR`, or else in the user's folder of caches, if there is one.
    pub fn for_user() -> Option<DiskCache> {
        let named = |name| std::env::var_os(name).filter(|it| !it.is_empty()).map(PathBuf::from);
        let caches = || match cfg!(windows) {
            true => named("LOCALAPPDATA"),
            false => named("XDG_CACHE_HOME").or_else(|| Some(named("HOME")?.join(".cache"))),
        };
        let own = named("WARPWEFT_CACHE_DIR").or_else(|| Some(caches()?.join("warpweft")))?;
        Some(DiskCache::new(own.join("cuda"), CAPACITY))
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// The entry for `key`, which has no zero byte.
    pub fn get_or_build<E>(
        &self,
        key: &str,
        build: impl FnOnce() -> Result<Vec<u8>, E>,
    ) -> Result<Vec<u8>, E> {
        let path = self.folder.join(format!("{:016x}.{EXTENSION}", FxBuildHasher.hash_one(key)));
        if let Some(known) = self.read(&path, key) {
            return Ok(known);
        }
        let built = build()?;
        if let Err(error) = self.write(&path, &[key.as_bytes(), &[0], &built].concat()) {
            tracing::debug!("cannot cache a kernel in {}: {error}", self.folder.display());
        }
        Ok(built)
    }

    fn read(&self, path: &Path, key: &str) -> Option<Vec<u8>> {
        disk::require_regular(&fs::metadata(path).ok()?).ok()?;
        let mut entry = Vec::new();
        File::open(path).ok()?.take(self.capacity).read_to_end(&mut entry).ok()?;
        let (checksum, rest) = entry.split_first_chunk()?;
        let code = rest.strip_prefix(key.as_bytes())?.strip_prefix(&[0])?;
        (u32::from_le_bytes(*checksum) == crc32fast::hash(rest)).then(|| code.to_vec())
    }

    fn write(&self, path: &Path, contents: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        if self.writes.fetch_add(1, Relaxed).is_multiple_of(WRITES_BETWEEN_TRIMS) {
            self.trim()?;
        }
        disk::replace(path, |file| {
            file.write_all(&crc32fast::hash(contents).to_le_bytes())?;
            file.write_all(contents)
        })
    }

    fn trim(&self) -> io::Result<()> {
        let describe = |entry: io::Result<fs::DirEntry>| {
            let path = entry.ok()?.path();
            let metadata = fs::symlink_metadata(&path).ok()?;
            (path.extension()? == EXTENSION).then_some((
                metadata.modified().ok()?,
                metadata.len(),
                path,
            ))
        };
        let mut entries = Vec::from_iter(fs::read_dir(&self.folder)?.filter_map(describe));
        entries.sort();
        let mut kept = 0;
        for (_, bytes, path) in entries.into_iter().rev() {
            kept += bytes;
            if kept > self.capacity {
                // Another process may have removed it first.
                fs::remove_file(path).ok();
            }
        }
        Ok(())
    }
}
