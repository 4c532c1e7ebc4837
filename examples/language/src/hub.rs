//! Finds a model's files: in a folder, or by the model's name on huggingface.co.

use std::path::{Path, PathBuf};

use serde_json::Value;

use crate::Result;

/// The path of `file` in `model`, which is a folder or a name such as `owner/model`.
///
/// A named model's files are downloaded once, to `WARPWEFT_MODELS` or `~/.cache/warpweft/models`.
pub fn find(model: &str, file: &str) -> Result<PathBuf> {
    if Path::new(model).is_dir() {
        return Ok(Path::new(model).join(file));
    }
    let is_word = |word: &str| {
        word.starts_with(|first: char| first.is_ascii_alphanumeric())
            && word.chars().all(|it| it.is_ascii_alphanumeric() || "-_.".contains(it))
    };
    if !model.split_once('/').is_some_and(|(owner, name)| is_word(owner) && is_word(name)) {
        return Err(format!("{model:?} is neither a folder nor a name such as owner/model").into());
    }
    let cache = std::env::var_os("WARPWEFT_MODELS")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::home_dir()?.join(".cache/warpweft/models")))
        .ok_or("there is no home folder, so set WARPWEFT_MODELS")?;
    let path = cache.join(model).join(file);
    if !path.is_file() {
        let url = format!("https://huggingface.co/{model}/resolve/main/{file}");
        download(&url, &path).map_err(|error| format!("cannot download {url}: {error}"))?;
    }
    Ok(path)
}

/// Finds and parses a JSON file of `model`.
pub fn read_json(model: &str, file: &str) -> Result<Value> {
    let path = find(model, file)?;
    let read = || -> Result<Value> { Ok(serde_json::from_slice(&std::fs::read(&path)?)?) };
    read().map_err(|error| format!("cannot read {}: {error}", path.display()).into())
}

#[cfg(feature = "download")]
fn download(url: &str, path: &Path) -> Result<()> {
    use indicatif::{ProgressBar, ProgressStyle};
    use ureq::tls::{RootCerts, TlsConfig};

    // It fails only if it has been done before.
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds in seconds")]
    rustls::crypto::ring::default_provider().install_default().ok();
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).build();
    let patience = Some(std::time::Duration::from_secs(300));
    let config = ureq::get(url).config().tls_config(tls);
    let request = config.timeout_connect(patience).timeout_recv_response(patience).build();
    eprintln!("Downloading {url}");
    let body = request.call()?.into_body();

    let style = ProgressStyle::with_template("{wide_bar} {bytes} of {total_bytes}")?;
    let progress = ProgressBar::new(body.content_length().unwrap_or(0)).with_style(style);
    let folder = path.parent().ok_or("the path has no folder")?;
    std::fs::create_dir_all(folder)?;
    // A download that breaks off must not look like the whole file.
    let mut partial = tempfile::NamedTempFile::new_in(folder)?;
    std::io::copy(&mut progress.wrap_read(body.into_reader()), &mut partial)?;
    partial.as_file().sync_all()?;
    partial.persist(path)?;
    Ok(())
}

#[cfg(not(feature = "download"))]
fn download(_url: &str, _path: &Path) -> Result<()> {
    Err("build with `--features download`, or give a folder to `--model`".into())
}
