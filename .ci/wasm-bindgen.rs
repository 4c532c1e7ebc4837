//! The `wasm-bindgen` program, with only the arguments that wasm-pack gives it here.
//!
//! Both are wrappers of one library. The published one also holds a test runner, whose web server
//! and HTTPS client are most of its build.

use std::error::Error;

use wasm_bindgen_cli_support::Bindgen;

fn main() -> Result<(), Box<dyn Error>> {
    let (mut bindgen, mut folder) = (Bindgen::new(), None);
    let mut arguments = std::env::args().skip(1);
    while let Some(argument) = arguments.next() {
        let mut value = || arguments.next().ok_or(format!("{argument} needs a value"));
        match argument.as_str() {
            "--version" => {
                println!("wasm-bindgen {}", env!("CARGO_PKG_VERSION"));
                return Ok(());
            }
            "--out-dir" => folder = Some(value()?),
            "--out-name" => _ = bindgen.out_name(&value()?),
            "--target" if value()? == "web" => _ = bindgen.web(true)?,
            "--typescript" => _ = bindgen.typescript(true),
            path if path.ends_with(".wasm") => _ = bindgen.input_path(path),
            _ => return Err(format!("unsupported argument {argument}").into()),
        }
    }
    Ok(bindgen.omit_default_module_path(false).generate(folder.ok_or("--out-dir is missing")?)?)
}
