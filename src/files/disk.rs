//! Opens files, and writes them so that a failure leaves nothing behind.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::Path;

use super::Source;
use crate::Result;

impl Source {
    pub fn at(path: &Path, format: &'static str) -> Source {
        Source { name: path.display().to_string(), format }
    }
}

/// Reading needs a length to check headers against, and a rename would replace a device.
fn require_regular(metadata: &fs::Metadata) -> io::Result<()> {
    match metadata.file_type() {
        kind if kind.is_file() => Ok(()),
        kind if kind.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
        _ => Err(io::Error::new(io::ErrorKind::Unsupported, "not a regular file")),
    }
}

/// The file and its length.
pub(crate) fn open(path: &Path, source: &Source) -> Result<(File, u64)> {
    let opened = fs::metadata(path).and_then(|metadata| {
        require_regular(&metadata)?;
        Ok((File::open(path)?, metadata.len()))
    });
    opened.map_err(|error| source.failed(error))
}

/// Lets `write` fill a temporary file beside `path`, then renames it to `path`.
pub(crate) fn replace(
    path: &Path,
    source: &Source,
    write: impl FnOnce(&mut BufWriter<&File>) -> io::Result<()>,
) -> Result<()> {
    let attempt = || {
        // Through a link, it is the file behind it that is replaced.
        let path = fs::canonicalize(path).unwrap_or_else(|_| path.into());
        let existing = fs::metadata(&path).ok();
        existing.as_ref().map_or(Ok(()), require_regular)?;
        let folder = path.parent().ok_or(io::ErrorKind::NotFound)?;
        // Made here because `tempfile`'s own files are private to their owner.
        let temporary = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
        if let Some(existing) = existing {
            temporary.as_file().set_permissions(existing.permissions())?;
        }
        let mut writer = BufWriter::new(temporary.as_file());
        write(&mut writer)?;
        writer.flush()?;
        drop(writer);
        temporary.persist(&path)?;
        Ok(())
    };
    attempt().map_err(|error| source.failed(error))
}
